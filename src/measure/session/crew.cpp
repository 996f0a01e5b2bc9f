#include "measure/session/crew.h"

#include "measure/session/freezer.h"

namespace opsmith {

Crew::~Crew() {
  job_ = nullptr;
  ++jobs_given_;
  jobs_given_.notify_all();
}

void Crew::run(const std::function<void(size_t)>& job) {
  while (members_.size() + 1 < cores_.size()) members_.emplace_back(&Crew::serve, this, members_.size() + 1);
  job_ = &job;
  is_resting_ = false;
  members_at_work_ = static_cast<uint32_t>(members_.size());
  ++jobs_given_;
  jobs_given_.notify_all();
  job(0);
  while (members_at_work_ > 0) {
  }
}

void Crew::serve(size_t member) {
  const PinnedScope pinned({cores_[member]});
  for (uint32_t jobs_done = 0;; ++jobs_done) {
    while (jobs_given_ == jobs_done && !is_resting_) {
    }
    jobs_given_.wait(jobs_done);
    if (job_ == nullptr) return;
    (*job_)(member);
    --members_at_work_;
  }
}

}  // namespace opsmith
