#include "measure/session/syscall_filter.h"

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <memory>

#include "util/base/error.h"
#include "util/base/text.h"

namespace opsmith {
namespace {

constexpr std::string_view allowed_calls =
    "read write readv writev pread64 close lseek fstat newfstatat stat statx access faccessat readlink readlinkat "
    "getcwd "
    "mmap munmap mprotect mremap brk futex set_robust_list set_tid_address rseq arch_prctl getrlimit rt_sigaction "
    "rt_sigprocmask rt_sigreturn sigaltstack sched_yield sched_getaffinity getcpu getpid gettid nanosleep "
    "clock_nanosleep clock_gettime gettimeofday time getrandom exit exit_group restart_syscall uname sysinfo";

/// Honest runtimes try these, and carry on without.
constexpr std::string_view unavailable_calls =
    "clone3 sched_setaffinity prctl fcntl ioctl getdents64 pipe pipe2 mbind set_mempolicy get_mempolicy";

constexpr std::string_view calls_forbidden_to_launchers =
    "fork vfork socket socketpair ptrace process_vm_readv process_vm_writev timer_create setitimer alarm unshare setns "
    "mount chroot pivot_root io_setup io_uring_setup bpf perf_event_open userfaultfd keyctl add_key request_key "
    "shmget msgget semget mq_open";

class Filter {
 public:
  explicit Filter(uint32_t otherwise) : rules_(seccomp_init(otherwise), seccomp_release), failed_(!rules_) {}

  void add(uint32_t action, const std::string& name, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    if (std::ranges::contains(always_, name)) return;
    failed_ = failed_ || seccomp_rule_add_array(rules_.get(), action, seccomp_syscall_resolve_name(name.c_str()),
                                                conditions.size(), conditions.begin()) != 0;
  }

  /// Later rules for this call are ignored.
  void allow_always(const std::string& name) {
    add(SCMP_ACT_ALLOW, name);
    always_.push_back(name);
  }

  Fd program() const {
    Fd file = memory_file("");
    if (failed_ || seccomp_export_bpf(rules_.get(), file.get()) != 0 || lseek(file.get(), 0, SEEK_SET) != 0)
      throw SurroundingsError("cannot make the kernel's system call filter");
    return file;
  }

 private:
  std::unique_ptr<void, decltype(&seccomp_release)> rules_;
  bool failed_;
  Strings always_;
};

}  // namespace

Fd make_syscall_filter(const Strings& also) {
  Filter filter(SCMP_ACT_TRAP);
  for (const std::string& name : also) {
    if (seccomp_syscall_resolve_name(name.c_str()) == __NR_SCMP_ERROR)
      throw InputError("the target allows '" + name + "', which is no system call");
    filter.allow_always(name);
  }
  for (const std::string& name : split(allowed_calls, ' ')) filter.add(SCMP_ACT_ALLOW, name);
  for (const std::string& name : split(unavailable_calls, ' ')) filter.add(SCMP_ACT_ERRNO(ENOSYS), name);
  filter.add(SCMP_ACT_ALLOW, "clone", {{0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD}});
  // Above all not SIGCONT, with which two threads could keep each other running once the clock has stopped.
  for (const scmp_datum_t number : {SIGABRT, __SIGRTMIN})
    filter.add(SCMP_ACT_ALLOW, "tgkill", {{2, SCMP_CMP_EQ, number, 0}});
  filter.add(SCMP_ACT_ALLOW, "prlimit64", {{2, SCMP_CMP_EQ, 0, 0}});
  filter.add(SCMP_ACT_ALLOW, "open", {{1, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY}});
  filter.add(SCMP_ACT_ALLOW, "openat", {{2, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY}});
  // Not MADV_REMOVE: dropping the shared pages would make the baseline's next turn pay for new ones.
  for (const scmp_datum_t advice : {MADV_NORMAL, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED, MADV_FREE,
                                    MADV_HUGEPAGE, MADV_NOHUGEPAGE, MADV_DONTDUMP}) {
    filter.add(SCMP_ACT_ALLOW, "madvise", {{2, SCMP_CMP_EQ, advice, 0}});
  }
  return filter.program();
}

Fd make_launcher_filter() {
  Filter filter(SCMP_ACT_ALLOW);
  for (const std::string& name : split(calls_forbidden_to_launchers, ' ')) filter.add(SCMP_ACT_KILL_PROCESS, name);
  filter.add(SCMP_ACT_KILL_PROCESS, "clone", {{0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0}});
  for (const char* name : {"clone3", "sched_setaffinity"}) filter.add(SCMP_ACT_ERRNO(ENOSYS), name);
  return filter.program();
}

std::string syscall_name(int number) {
  const std::unique_ptr<char, decltype(&free)> name(seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number), free);
  return name ? name.get() : std::to_string(number);
}

}  // namespace opsmith
