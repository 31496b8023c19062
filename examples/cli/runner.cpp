// layerprof-runner: started once for each job, by the store or by Slurm. It is a program of its own
// so that a job which waits holds no LibTorch in memory.

#include <cstdio>
#include <string_view>

#include <layerprof/jobs/executors/runner.hpp>

int main(int argc, char** argv) {
  if (argc != 3) {
    static_cast<void>(
        std::fputs("layerprof-runner is started by `layerprof job submit`.\n", stderr));
    return 2;
  }
  layerprof::detail::jobs::see_through({argv[2]}, std::string_view(argv[1]) == "local");
}
