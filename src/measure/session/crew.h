#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace opsmith {

/// The worker's own threads, one on each core that a kernel is timed on. They stand in for the operators that come
/// before and after a kernel in a user's program: those leave each core's share of a tensor in that core's caches, and
/// the cores awake.
class Crew {
 public:
  /// The calling thread is the member on the first core, and must stay there. The others start at first use.
  explicit Crew(std::vector<int> cores) : cores_(std::move(cores)) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  size_t size() const { return cores_.size(); }

  /// Calls `job(member)` on every core, and waits for them all. It must not throw. The members then keep their cores
  /// busy until `rest`, as waking an idle core can take longer than a whole call.
  void run(const std::function<void(size_t member)>& job);

  /// Sends the members to sleep, which hands each core straight to any thread that is ready to run on it.
  void rest() { is_resting_ = true; }

 private:
  void serve(size_t member);

  std::vector<int> cores_;
  const std::function<void(size_t)>* job_ = nullptr;  ///< null: end
  std::atomic<uint32_t> jobs_given_{0};
  std::atomic<uint32_t> members_at_work_{0};
  std::atomic<bool> is_resting_{true};
  std::vector<std::jthread> members_;
};

}  // namespace opsmith
