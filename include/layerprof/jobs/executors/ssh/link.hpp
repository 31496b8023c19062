#pragma once

// One request to a device, through the user's own ssh.

#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/jobs/executors/ssh/devices.hpp>
#include <layerprof/jobs/executors/ssh/messages.hpp>
#include <layerprof/jobs/executors/subprocess.hpp>
#include <layerprof/support/undo.hpp>

namespace layerprof::detail::ssh {

/// No reply came, so the device may or may not have done what was asked.
class LAYERPROF_VISIBLE NoReply : public InputError {
 public:
  using InputError::InputError;
};

/// The device's shell gets the same words every time, and reads even the command's path as data.
/// The runner answers, since it starts without LibTorch and so hardly disturbs a running job.
inline std::vector<std::string> ssh_words(const Device& device) {
  const std::string script = fmt::format(
      R"(sh -c 'IFS= read -r c && c=$(command -v -- "$c") && c=$(readlink -f -- "$c") || exit 127; )"
      R"(exec "${{c%/*}}/layerprof-runner" serve {} "$c"')",
      protocol);
  return {"ssh",
          "-T",
          "-oBatchMode=yes",
          "-oConnectTimeout=20",
          "-oServerAliveInterval=15",
          "-oClearAllForwardings=yes",
          "-oRemoteCommand=none",
          "--",
          device.destination,
          script};
}

/// A socket, since writing to a closed pipe would raise a signal in the user's program.
inline ProgramResult run_ssh(const Device& device, const Request& request) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw InputError("cannot start ssh: {}.", errno_text(errno));
  const jobs::Descriptor ours(ends[0]);
  const jobs::Descriptor theirs(ends[1]);
  const auto write = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = send(ours.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return false;
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return true;
  };
  const std::string head = device.command + "\n" + line_of(request);
  [[maybe_unused]] const auto writer = std::async(std::launch::async, [&] {
    if (write(head)) send_files(request.files, write);
    shutdown(ours.number(), SHUT_WR);
  });
  Undo undo;  // Frees the writer, if ssh has not read all.
  undo.add([&] { shutdown(theirs.number(), SHUT_RD); });
  // ssh itself notices a dead connection. This limit is for a device that hangs.
  const bool copies = request.verb == Verb::start || request.verb == Verb::fetch;
  return jobs::run_subprocess(ssh_words(device),
                              {.max_seconds = copies ? 3600.0 : 120.0, .input = theirs.number()});
}

inline std::string why_no_reply(const Device& device, const ProgramResult& result) {
  if (!result.found) return "ssh is not on the PATH.";
  const std::string& host = device.destination;
  const std::string last(trim(split(trim(result.err), "\n").back()));
  const std::string said = last.empty() || last.ends_with('.') ? last : last + ".";
  if (result.timed_out) return fmt::format("cannot reach {}: it gave no answer.", host);
  if (result.status == 127 || result.status == 126) {
    return fmt::format(
        "layerprof is missing on {}: found no '{}' with a layerprof-runner beside it that starts. "
        "{}{}Install both there, and give the path with `layerprof device add --command`.",
        host, device.command, said, said.empty() ? "" : " ");
  }
  if (contains(result.err, "layerprof-runner is started by")) {
    return fmt::format("the layerprof on {} is too old. Install the same release there as here.",
                       host);
  }
  if (result.status != 255 && result.status != -1) {
    return fmt::format("the layerprof on {} ended with status {}, and no reply. {}", host,
                       result.status, said);
  }
  const bool asks = contains(said, "Host key") || contains(said, "Permission denied");
  return fmt::format(
      "cannot reach {}: {}{}", host, said.empty() ? "the connection was cut." : said,
      asks ? fmt::format(" `ssh {}` must log in without asking anything.", host) : "");
}

struct Answer : Reply {
  std::string bytes;  ///< Of its files.
};

/// Throws NoReply, and InputError for what the device refuses.
inline Answer ask(const Device& device, const Request& request) {
  ProgramResult result = run_ssh(device, request);
  const std::size_t mark = result.out.find(reply_mark);
  const std::size_t start = mark + reply_mark.size();
  const std::size_t end = mark == std::string::npos ? mark : result.out.find('\n', start);
  if (result.timed_out && request.verb == Verb::start)
    throw InputError("copying its files to {} took over an hour.", device.destination);
  if (end == std::string::npos) throw NoReply(std::string(trim(why_no_reply(device, result))));
  Answer answer;
  static_cast<Reply&>(answer) = parse_message<Reply>(result.out.substr(start, end - start));
  if (!answer.error.empty()) throw InputError("on {}: {}", device.destination, answer.error);
  answer.bytes = std::move(result.out.erase(0, end + 1));
  if (std::ssize(answer.bytes) < bytes_of(answer.files))
    throw NoReply("cannot reach {}: the connection was cut.", device.destination);
  return answer;
}

}  // namespace layerprof::detail::ssh
