// Pinned threads that run one loop at the same time, and notice when something else wants their cores.

#pragma once

#include <pthread.h>
#include <sched.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace calibration {

[[noreturn]] inline void fail(const char* cause) {
  fprintf(stderr, "%s\n", cause);
  exit(1);
}

template <class A, class B>
auto larger(A a, B b) {
  return a > static_cast<A>(b) ? a : b;
}

template <class A, class B>
auto smaller(A a, B b) {
  return a < static_cast<A>(b) ? a : b;
}

inline double seconds_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// Rates of short bursts. Most bursts fit between two interruptions, even on a busy machine.
struct Samples {
  static constexpr int capacity = 2048;
  double rates[capacity];  // ascending
  int count = 0;

  void add(double rate) {
    int place = count++;
    for (; place > 0 && rates[place - 1] > rate; --place) rates[place] = rates[place - 1];
    rates[place] = rate;
  }
  double quantile(double share) const { return rates[static_cast<int>(share * (count - 1))]; }
  double best() const { return quantile(1); }
};

class Team {
 public:
  int cores[CPU_SETSIZE];
  int size = 0;

  // Calls `work(member)` on each core.
  template <class Work>
  void run(const Work& work) {
    struct Job {
      const Work* work;
      int member;
      pthread_t thread;
    } jobs[CPU_SETSIZE];
    const auto start = [](void* job) -> void* {
      (*static_cast<Job*>(job)->work)(static_cast<Job*>(job)->member);
      return nullptr;
    };
    for (int member = 0; member < size; ++member) {
      jobs[member] = {&work, member, {}};
      start_pinned(&jobs[member].thread, cores[member], start, &jobs[member]);
    }
    for (int member = 0; member < size; ++member) pthread_join(jobs[member].thread, nullptr);
  }

  // Returns once every member has called it.
  void meet() {
    if (size == 1) return;
    const long ticket = __atomic_fetch_add(&arrivals_, 1, __ATOMIC_ACQ_REL);
    while (__atomic_load_n(&arrivals_, __ATOMIC_ACQUIRE) < (ticket / size + 1) * size) {
    }
  }

  // Runs `burst(member)` or `burst(member, turn)`, which returns how much it did, on all cores at once for
  // about `seconds`. A burst is timed until the last member ends, so two threads of one core count as one.
  // One member calls `prepare(turn)` before each burst, off the clock.
  template <class Burst, class Prepare = void (*)(int)>
  Samples sample(double seconds, const Burst& burst, const Prepare& prepare = [](int) {}) {
    Samples samples;
    const double end = seconds_of(CLOCK_MONOTONIC) + seconds;
    bool more = true;
    run([&](int member) {
      const double wall = seconds_of(CLOCK_MONOTONIC), cpu = seconds_of(CLOCK_THREAD_CPUTIME_ID);
      for (int turn = 0; more; ++turn) {
        Lap& lap = laps_[member];
        if (member == 0) prepare(turn);
        meet();
        lap.start = seconds_of(CLOCK_MONOTONIC);
        if constexpr (requires { burst(member); }) {
          lap.amount = burst(member);
        } else {
          lap.amount = burst(member, turn);
        }
        lap.end = seconds_of(CLOCK_MONOTONIC);
        meet();
        if (member == 0) {
          samples.add(joint_rate());
          more = samples.count < min_samples || (samples.count < Samples::capacity && lap.end < end);
        }
        meet();
      }
      laps_[member].wall += seconds_of(CLOCK_MONOTONIC) - wall;
      laps_[member].cpu += seconds_of(CLOCK_THREAD_CPUTIME_ID) - cpu;
    });
    return samples;
  }

  // For a loop whose rate should not vary. A virtual machine's neighbours show only in this way.
  void note_spread(const Samples& steady) { uneven_ = uneven_ || steady.quantile(0.75) < 0.8 * steady.best(); }

  bool disturbed() const {
    for (int member = 0; member < size; ++member) {
      if (laps_[member].cpu < 0.85 * laps_[member].wall) return true;
    }
    return uneven_;
  }

 private:
  static constexpr int min_samples = 12;

  struct alignas(128) Lap {
    double start, end, amount;
    double wall, cpu;  // of all its sampling so far
  };

  static void start_pinned(pthread_t* thread, int core, void* (*start)(void*), void* argument) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(core, &only);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
    if (pthread_create(thread, &attributes, start, argument) != 0) fail("cannot start a thread on one of the cores");
    pthread_attr_destroy(&attributes);
  }

  double joint_rate() const {
    double start = laps_[0].start, end = laps_[0].end, amount = 0;
    for (int member = 0; member < size; ++member) {
      start = smaller(start, laps_[member].start);
      end = larger(end, laps_[member].end);
      amount += laps_[member].amount;
    }
    return amount / larger(end - start, 1e-9);
  }

  Lap laps_[CPU_SETSIZE] = {};
  alignas(128) long arrivals_ = 0;
  bool uneven_ = false;
};

}  // namespace calibration
