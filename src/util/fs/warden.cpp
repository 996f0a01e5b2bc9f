#include "util/fs/warden.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "util/base/error.h"
#include "util/fs/fd.h"

namespace opsmith::warden {
namespace {

/// The script keeps what it must clean up in its positional arguments: a line +X adds X, and -X removes it. When its
/// input closes, because we have exited or been killed, it kills those process groups and removes those folders. A
/// dying process may still add a file, so a removal that fails is tried once more.
constexpr const char* warden_script = R"(# opsmith's warden
cd /
while IFS= read -r line; do
  case $line in
    +*) set -- "$@" "${line#+}" ;;
    -*) for charge do shift; [ "-$charge" = "$line" ] || set -- "$@" "$charge"; done ;;
  esac
done
for charge do case $charge in [0-9]*) kill -9 "-$charge" ;; esac; done
for charge do case $charge in /*/opsmith-?????? | /opsmith-??????)
  rm -rf "$charge" || { sleep 1; chmod -R u+rwx "$charge"; rm -rf "$charge"; } ;;
esac; done)";

class Warden {
 public:
  Warden() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("make a socket");
    channel_ = Fd(ends[0]);
    const Fd theirs(ends[1]);
    errno = spawn(theirs.get());
    if (errno != 0) throw_errno("run /bin/sh");
  }
  Warden(const Warden&) = delete;
  Warden& operator=(const Warden&) = delete;

  /// Waits for the warden. Left as an orphan, it would stay a zombie in a container whose first process reaps none.
  ~Warden() {
    shutdown(channel_.get(), SHUT_WR);
    waitpid(pid_, nullptr, 0);
  }

  void tell(char sign, std::string_view charge) const {
    char end = '\n';
    if (charge.contains(end)) return;
    std::array<iovec, 3> line{{{&sign, 1}, {const_cast<char*>(charge.data()), charge.size()}, {&end, 1}}};
    const msghdr message{.msg_iov = line.data(), .msg_iovlen = line.size()};
    while (sendmsg(channel_.get(), &message, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
  }

 private:
  /// The warden must outlive us, so it is no Process, which is killed when we die. Its own session keeps it out of the
  /// reach of a signal to our group.
  int spawn(int input) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, 0);
    for (const int output : {1, 2}) posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, 3);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const std::array<const char*, 4> argv{"sh", "-c", warden_script, nullptr};
    const std::array<const char*, 2> environment{"PATH=/usr/bin:/bin", nullptr};
    const int failure = posix_spawn(&pid_, "/bin/sh", &files, &attributes, const_cast<char* const*>(argv.data()),
                                    const_cast<char* const*>(environment.data()));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
  }

  Fd channel_;
  pid_t pid_ = -1;
};

const Warden& the_warden() {
  static const Warden warden;
  return warden;
}

}  // namespace

void start() { the_warden(); }
void watch(std::string_view charge) { the_warden().tell('+', charge); }
void release(std::string_view charge) { the_warden().tell('-', charge); }

}  // namespace opsmith::warden
