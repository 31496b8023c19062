find_package(CLI11 2.3 REQUIRED)

# Two units: the files that include LibTorch, and the others.
set(with_torch cli/models.cpp cli/commands.cpp cli/variants.cpp cli/generate.cpp cli/diagnose.cpp)
set(without_torch cli/main.cpp cli/profiles.cpp cli/jobs.cpp)
add_executable(layerprof_cli ${with_torch} ${without_torch})
set_source_files_properties(${with_torch} PROPERTIES UNITY_GROUP with_torch)
set_source_files_properties(${without_torch} PROPERTIES UNITY_GROUP without_torch)
set_target_properties(layerprof_cli PROPERTIES OUTPUT_NAME layerprof UNITY_BUILD ON
                                               UNITY_BUILD_MODE GROUP)
layerprof_use_torch(layerprof_cli)
target_compile_options(layerprof_cli PRIVATE ${layerprof_quick_flags})
target_link_libraries(layerprof_cli PRIVATE layerprof::compiled CLI11::CLI11)

add_executable(layerprof-runner cli/runner.cpp)
target_link_libraries(layerprof-runner PRIVATE layerprof_compiled_core)
target_compile_options(layerprof-runner PRIVATE ${layerprof_quick_flags})
layerprof_warnings(layerprof-runner)
add_dependencies(layerprof_cli layerprof-runner)

# An example is a test too: it must print what arithmetic says that it should.
function(layerprof_example name expected)
  layerprof_program(example_${name} ${name}.cpp)
  add_test(NAME example.${name} COMMAND example_${name} ${ARGN})
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

layerprof_example(quick_start "Compute: 483,328 MACs")
layerprof_example(feature_maps "layer4 +Sequential +1x512x7x7")
layerprof_example(grad_cam "A map of 7x7")
# 4,950 pairs x (16 x 32 + 32) MACs, each way.
layerprof_example(force_field "5,385,600 MACs .2,692,800 backward.*pairs.2: a gradient of norm 70.4 ")
layerprof_example(custom_forward "encoder.layers.1.linear2 +Linear")
layerprof_example(torchscript "Compute: 1,814,073,344 MACs"
                  ${PROJECT_SOURCE_DIR}/tests/fixtures/resnet18_hollow.pt 1x3x224x224)
layerprof_example(custom_operator "at least 1.00 kMac.With one: 1.01 kMac")
layerprof_example(batch_sweep "Best throughput within 1.00 s and 4.00 MiB: batch ")
layerprof_example(service "Mlp: [0-9]+ of 400 requests timed.*fc1 +Linear")
layerprof_example(whole_way "As ONNX it is .*, with 6.65 MMac.*onnx +4.*Recommended" ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(example_whole_way PRIVATE layerprof::onnx)

# The first example compiles the headers itself.
foreach(name feature_maps grad_cam force_field custom_forward torchscript custom_operator
             batch_sweep service whole_way)
  target_link_libraries(example_${name} PRIVATE layerprof::compiled)
endforeach()

# It needs no LibTorch, and finds the command beside itself.
add_executable(example_devices devices.cpp)
target_link_libraries(example_devices PRIVATE layerprof::jobs)
target_compile_options(example_devices PRIVATE -O0)
layerprof_warnings(example_devices)
add_dependencies(example_devices layerprof_cli)
add_test(NAME example.devices COMMAND example_devices zoo:mlp ${CMAKE_CURRENT_BINARY_DIR}/store)
set_tests_properties(example.devices PROPERTIES PASS_REGULAR_EXPRESSION
                     "mlp-int8.onnx, local +j[0-9a-f]+ +success.* yes.*nano .estimate."
                     ENVIRONMENT_MODIFICATION
                     PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/tests/traps/no_slurm)
