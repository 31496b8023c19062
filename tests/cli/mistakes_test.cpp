#include "cli/command.hpp"

namespace test {

TEST_CASE("a flag does not take the next flag for its value") {
  check_refused({"profile", "zoo:mlp", "--json", "--strict"}, "--json needs a value (FILE)");
  check_refused({"profile", "zoo:mlp", "--html", "--max-params=1"}, "--max-params=1 follows it");
  check_refused({"job", "list", "--json", "--limit", "1"}, "--limit follows it");
  // A value may be a command's name.
  check_refused({"profile", "zoo:mlp", "--metrics", "sweep"}, "unknown metric 'sweep'");
}

TEST_CASE("a mistyped command or flag gets the nearest one, and the help to read") {
  check_refused({"profil", "zoo:mlp"}, "unknown command 'profil'. Did you mean 'profile'?");
  check_refused({"job", "lsit"}, "Did you mean 'list'?");
  check_refused({"profile", "zoo:mlp", "--htlm", "a.html"}, "Did you mean '--html'?");
  check_refused({"profile", "zoo:mlp", "--htlm=a.html"}, "See `layerprof profile --help`.");
  check_refused({"profile", "zoo:mlp", "--device", "GPU"}, "calls a GPU cuda");
}

TEST_CASE("a model in place of a saved profile is named as one") {
  check_refused({"report", "fixtures/net.pt2"}, "names a model, not a saved profile");
  check_refused({"diff", "compatibility/samples/profile.json", "zoo:mlp"}, "names a model");
}

}  // namespace test
