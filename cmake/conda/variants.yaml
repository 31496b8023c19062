# The GCC that conda-forge builds LibTorch with.
cxx_compiler: [gxx]
cxx_compiler_version: ["15"]
# The oldest glibc that the command runs on. Jobs call closefrom, which no earlier one has.
c_stdlib: [sysroot]
c_stdlib_version: ["2.34"]
