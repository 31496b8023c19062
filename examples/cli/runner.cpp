// layerprof-runner: started once for each job, by the store or by Slurm. It is a program of its own
// so that a job which waits holds no LibTorch in memory.

#include <layerprof/jobs.hpp>

int main(int argc, char** argv) { return layerprof::job_runner_main(argc, argv); }
