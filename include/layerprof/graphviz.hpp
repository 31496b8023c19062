#pragma once

// Pictures of the dataflow. Opt-in, since it starts a program: `dot`.

#include <layerprof/core.hpp>
#include <layerprof/report/graphviz.hpp>
