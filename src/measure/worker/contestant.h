#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>

#include "measure/worker/kernel_program.h"
#include "measure/worker/side.h"
#include "measure/worker/venue.h"

namespace opsmith {

/// A kernel's processes, and what they have shown. The kernel, its sanitizer build, a compiled baseline and the rival
/// are all this, so all are called, checked and timed alike.
class Contestant : public Side {
 public:
  /// The program's runner must be prepared. Its build may still be under way, until the first `next_process`.
  Contestant(const KernelProgram& program, const Venue& venue, Tool tool = {});

  bool is_running() const override { return program_.binary().is_loadable() && !fault_; }
  bool is_far_off() const override { return is_far_off_; }
  void start_spare(size_t arena) override;
  void get_ready_for_timing() override;
  void next_process(size_t arena) override;
  void end_processes() override;
  std::optional<TrialTime> run(size_t trial, bool against_front) override;
  WitnessEvidence witness() const override;
  double seconds_spent() const override { return seconds_in_kernel_; }

  /// Lets the current process end by itself, so that its tool reports.
  void finish_process();

  const std::optional<Fault>& fault() const { return fault_; }
  const std::optional<std::string>& device_name() const { return device_name_; }
  bool has_left_its_stream() const { return has_left_its_stream_; }
  /// In the order in which they were first run.
  std::vector<TrialEvidence> trials() const;

 private:
  struct Started {
    size_t arena = 0;
    std::unique_ptr<Session> session;
  };
  struct Record {
    TrialEvidence evidence;
    std::set<uint64_t> digests;  ///< of its distinct results
  };

  /// Saves the outputs of a window, since the next will take their place.
  void gather(const Trial& trial, size_t first_call, const protocol::Arrangement& arrangement);
  /// For all the calls of the trial that has just run.
  Slices outputs_of(const Trial& trial, size_t tensor, const protocol::Arrangement& arrangement) const;
  void record(size_t trial, const protocol::Arrangement& arrangement, const CallFacts& facts);

  const KernelProgram& program_;
  Venue venue_;
  SessionSetup setup_;
  std::list<Started> spares_;
  Started current_;
  size_t processes_used_ = 0;
  std::vector<std::vector<std::byte>> gathered_;  ///< by tensor
  std::optional<Fault> fault_;
  std::vector<Record> records_;
  std::map<size_t, size_t> record_of_;  ///< by trial
  std::optional<std::string> device_name_;
  bool has_threads_ = false;  ///< after the latest trial
  bool has_left_its_stream_ = false;
  bool is_far_off_ = false;
  double seconds_in_kernel_ = 0;
};

}  // namespace opsmith
