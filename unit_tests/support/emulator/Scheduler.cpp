#include "Scheduler.hpp"

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <boost/core/demangle.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <mutex>
#include <vector>

namespace BellowsTest::Emulator {

namespace {

namespace context = boost::context;
using context::detail::fcontext_t;
using context::detail::transfer_t;
using std::int64_t;
using std::uint64_t;

constexpr int resident_warps = resident_threads / warp_size;
static_assert(resident_warps <= 64, "a mask has a bit for each resident warp");

constexpr Mask bit(int position_in_mask) { return Mask{1} << position_in_mask; }

template <class F>
void for_each_bit(Mask mask, F const& f) {
  for (; mask != 0; mask &= mask - 1) f(__builtin_ctzll(mask));
}

// Knuth's linear congruential generator, of which only the high bits are used.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {
    for (int round = 0; round < 2; ++round) state_ ^= word();
  }

  std::uint32_t word() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::uint32_t>(state_ >> 32U);
  }
  int64_t below(int64_t limit) { return static_cast<int64_t>(word() * uint64_t(limit) >> 32U); }
  bool one_in(int64_t odds) { return below(odds) == 0; }

  int bit_of(Mask mask) {
    Mask const later = mask & ~Mask{0} << below(64 - __builtin_clzll(mask));
    return __builtin_ctzll(later);
  }

 private:
  uint64_t state_;
};

// The stack that was used last, and is in the cache, goes first.
struct StackPool {
  static context::stack_context allocate() {
    if (idle().empty()) return create();
    context::stack_context const stack = idle().back();
    idle().pop_back();
    return stack;
  }

  static void deallocate(context::stack_context const& stack) { idle().push_back(stack); }

 private:
  // The tops are staggered, or they would all share a few sets of the cache.
  static context::stack_context create() {
    static std::size_t created = 0;
    context::stack_context stack = context::protected_fixedsize_stack(512 << 10).allocate();
    std::size_t const stagger = created++ % 251 * 256;
    stack.sp = static_cast<char*>(stack.sp) - stagger;
    stack.size -= stagger;
    return stack;
  }

  // Never destroyed, since a test may launch a kernel while the process exits.
  static std::vector<context::stack_context>& idle() {
    static auto& stacks = *new std::vector<context::stack_context>;
    return stacks;
  }
};

// What a frame pointer points to, on x86-64 and AArch64.
struct Frame {
  Frame const* caller;
  std::uintptr_t return_address;
};

// Stands for a GPU thread's program counter. The walk stays within the thread's stack even if a
// function keeps no frame pointer.
int64_t hash_of_calls(Frame const* frame, Frame const* first) {
  uint64_t hash = first - frame;
  for (Frame const* callee = nullptr; callee < frame && frame < first; frame = frame->caller) {
    hash = hash * 0x9e3779b97f4a7c15U + frame->return_address;
    callee = frame;
  }
  return static_cast<int64_t>(hash);
}

enum class Wait { none, team_barrier, warp_barrier, ballot, shuffle, peers };

char const* name_of(Wait wait) {
  constexpr std::array names{"nothing",  "a team barrier", "a warp barrier",
                             "a ballot", "a shuffle",      "its peers"};
  return names.at(static_cast<std::size_t>(wait));
}

struct Thread {
  bool started = false;            // and has not finished
  fcontext_t suspended = nullptr;  // where it goes on
  Position position{};
  Frame const* first_frame = nullptr;

  // Its collective.
  Wait wait = Wait::none;
  Mask mask = 0;
  uint64_t argument = 0;
  int64_t source = 0;  // a shuffle's lane, or the hash of the calls among peers
  uint64_t result = 0;
};

// A lane is ready, waits at a collective, gathers with its peers, is asleep, or has finished.
struct Warp {
  Mask ready = 0;
  Mask waiting = 0;
  Mask gathering = 0;
  int64_t paused_at = -1;  // the grid's progress when one of its lanes last paused
};

// The place of a resident team.
struct Team {
  int running = 0;
  int at_barrier = 0;
  std::vector<uint64_t> scratch;
};

class Scheduler {
 public:
  void run(Grid const& grid, Body const& body, uint64_t seed, int64_t launch) {
    grid_ = &grid;
    body_ = &body;
    seed_ = seed;
    random_ = Random(seed * 0x9e3779b97f4a7c15U + static_cast<uint64_t>(launch));
    team_threads_ = grid.team_size * grid.vector_length;
    team_warps_ = (team_threads_ + warp_size - 1) / warp_size;
    patience_ = int64_t{2} << 2 * random_.below(3);
    first_team_ = random_.below(grid.teams);
    descending_ = random_.one_in(2);
    started_ = fruitless_ = 0;

    // A kernel with many registers has fewer teams resident than the device could hold.
    int const room = resident_warps / team_warps_;
    int64_t const resident = random_.one_in(2) ? room : 1 + random_.below(room);
    for (int place = 0; place < resident; ++place) start_team(place);
    switch_to(next_thread(), launcher_);
    position = nullptr;
  }

  void may_switch() {
    if (!random_.one_in(patience_)) return;
    // A long sleep opens the narrow windows. Sparing the warps that spin keeps deadlocks evident.
    if (warp().paused_at != progress_ && random_.one_in(8)) {
      fruitless_ = 0;
      sleep();
    } else {
      leave_warp_ = random_.one_in(2);
      suspend();
    }
  }

  void note_progress() {
    ++progress_;
    fruitless_ = 0;
  }

  void pause() {
    warp().paused_at = progress_;
    sleep();
  }

  void sync_team() {
    int const place = place_of(current_);
    block(Wait::team_barrier);
    if (++teams_[place].at_barrier == team_threads_) {
      teams_[place].at_barrier = 0;
      wake_team(place);
    }
    suspend();
  }

  uint64_t collective(Wait wait, Mask mask, uint64_t argument, int source) {
    Thread& own = threads_[current_];
    if ((mask & bit(lane())) == 0) report("a lane is not in the mask of its own warp primitive");
    own.mask = mask;
    own.argument = argument;
    own.source = source & (warp_size - 1);
    block(wait);
    warp().waiting |= bit(lane());
    if ((warp().waiting & mask) == mask) try_to_complete(own);
    suspend();
    return own.result;
  }

  Mask lanes_with(void const* key) {
    Thread& own = threads_[current_];
    own.argument = reinterpret_cast<std::uintptr_t>(key);
    own.source =
        hash_of_calls(static_cast<Frame const*>(__builtin_frame_address(0)), own.first_frame);
    block(Wait::peers);
    warp().gathering |= bit(lane());
    suspend();
    return own.result;
  }

  void** team_mailboxes() { return &mailboxes_[first_thread(place_of(current_))]; }

  [[noreturn]] void report(char const* problem) const {
    std::cerr << "Emulated GPU: " << problem << " (--seed=" << seed_ << ", " << lanes
              << " lanes)\n  in " << boost::core::demangle(grid_->kernel.name()).substr(0, 400)
              << '\n';
    int shown = 0;
    for (int w = 0; w < resident_warps && shown < 8; ++w) shown += describe_warp(w) ? 1 : 0;
    std::abort();
  }

 private:
  int lane() const { return current_ % warp_size; }
  Warp& warp() { return warps_[current_ / warp_size]; }
  int place_of(int thread) const { return thread / warp_size / team_warps_; }
  int first_thread(int place) const { return place * team_warps_ * warp_size; }

  // ---- Teams. They start in no particular order, as on hardware.

  void start_team(int place) {
    if (started_ == grid_->teams) return;
    int64_t const turn = (first_team_ + started_++) % grid_->teams;
    int64_t const rank = descending_ ? grid_->teams - 1 - turn : turn;
    Team& team = teams_[place];
    team.running = team_threads_;
    team.scratch.assign(grid_->scratch_bytes / 8 + 1, (random_.word() | 1U) * 0x9e3779b97f4a7c15U);
    for (int t = 0; t < team_threads_; ++t) {
      threads_[first_thread(place) + t].position = {rank, t, grid_->vector_length,
                                                    reinterpret_cast<char*>(team.scratch.data())};
    }
    ++running_teams_;
    wake_team(place);
  }

  void wake_team(int place) {
    for (int w = 0; w < team_warps_; ++w) {
      wake(place * team_warps_ + w,
           first_lanes(std::min(team_threads_ - w * warp_size, warp_size)));
    }
    leave_warp_ = true;
  }

  void finish_thread() {
    note_progress();
    block(Wait::none);
    int const place = place_of(current_);
    if (--teams_[place].running > 0) return;
    --running_teams_;
    start_team(place);
  }

  // ---- Turns

  void wake(int w, Mask mask) {
    for_each_bit(mask, [&](int l) { threads_[w * warp_size + l].wait = Wait::none; });
    warps_[w].ready |= mask;
    ready_warps_ |= bit(w);
  }

  void block(Wait wait) {
    threads_[current_].wait = wait;
    warp().ready &= ~bit(lane());
    if (warp().ready == 0) ready_warps_ &= ~bit(current_ / warp_size);
  }

  void sleep() {
    block(Wait::none);
    asleep_.push_back(current_);
    suspend();
  }

  // Sleepers wake in turn. It is a deadlock if they alone can run, and each has often in vain.
  int next_thread() {
    if (ready_warps_ == 0) {
      if (asleep_.empty()) report("deadlock: not all named threads reach a barrier or primitive");
      if (++fruitless_ > 64 * resident_threads) report("deadlock: threads spin, and none writes");
    }
    if (!asleep_.empty() && (ready_warps_ == 0 || random_.one_in(64))) {
      wake(asleep_.front() / warp_size, bit(asleep_.front() % warp_size));
      asleep_.pop_front();
    }
    int w = current_ / warp_size;
    if (leave_warp_ || warps_[w].ready == 0) w = random_.bit_of(ready_warps_);
    leave_warp_ = false;
    return w * warp_size + random_.bit_of(warps_[w].ready);
  }

  // Ends the current thread's turn, and chooses whose is next.
  int pass_turn() {
    if (warp().gathering != 0 && (warp().ready == 0 || random_.one_in(256))) release_peers();
    return next_thread();
  }

  // ---- Fibers. Switching takes much of a run, so one goes straight to the next. The class
  // context::fiber would also swap the state of exceptions, which no kernel has.

  void suspend() {
    int const next = pass_turn();
    if (next != current_) switch_to(next, threads_[current_].suspended);
  }

  Thread& make_current(int index) {
    Thread& thread = threads_[current_ = index];
    position = &thread.position;
    return thread;
  }

  // Keeps the caller's place in `from`.
  void switch_to(int index, fcontext_t& from) {
    Thread& thread = make_current(index);
    leaving_ = &from;
    if (thread.started) {
      // This ends in a return, unlike a jump, and so the processor predicts the returns after it.
      context::detail::ontop_fcontext(thread.suspended, this, arrive);
    } else {
      new_stack_ = StackPool::allocate();
      context::detail::jump_fcontext(
          context::detail::make_fcontext(new_stack_.sp, new_stack_.size, start_fiber), this);
    }
  }

  static transfer_t arrive(transfer_t from) {
    *static_cast<Scheduler*>(from.data)->leaving_ = from.fctx;
    return from;
  }

  static void start_fiber(transfer_t from) noexcept {
    static_cast<Scheduler*>(arrive(from).data)->run_threads();
  }

  // A thread that starts just as another finishes takes over its fiber. This never returns.
  void run_threads() {
    context::stack_context const stack = new_stack_;
    for (Thread* thread = &threads_[current_]; !thread->started;) {
      thread->started = true;
      thread->first_frame = static_cast<Frame const*>(__builtin_frame_address(0));
      (*body_)(thread->position);
      thread->started = false;
      finish_thread();
      if (running_teams_ == 0) break;
      thread = &make_current(pass_turn());
    }
    StackPool::deallocate(stack);
    leaving_ = &finished_;
    context::detail::ontop_fcontext(running_teams_ == 0 ? launcher_ : threads_[current_].suspended,
                                    this, arrive);
  }

  // ---- Collectives of the current warp

  // A named lane may still be in an earlier collective, with another mask.
  void try_to_complete(Thread const& last) {
    Thread* const lanes_of_warp = &threads_[current_ - lane()];
    Mask const mask = last.mask;
    Mask arrived = 0;
    Mask votes = 0;
    for_each_bit(mask, [&](int l) {
      Thread const& other = lanes_of_warp[l];
      if (other.mask == mask && other.wait == last.wait) arrived |= bit(l);
      if (other.argument != 0) votes |= bit(l);
    });
    if (arrived != mask) return;
    for_each_bit(mask, [&](int l) {
      Thread& other = lanes_of_warp[l];
      auto const from = static_cast<int>(other.source);
      other.result = last.wait != Wait::shuffle ? votes
                     : (mask & bit(from)) != 0  ? lanes_of_warp[from].argument
                                                : random_.word();
    });
    warp().waiting &= ~mask;
    wake(current_ / warp_size, mask);
    leave_warp_ = random_.one_in(patience_);
  }

  void release_peers() {
    Thread* const lanes_of_warp = &threads_[current_ - lane()];
    for (Mask& left = warp().gathering; left != 0;) {
      Thread const& first = lanes_of_warp[__builtin_ctzll(left)];
      Mask peers = 0;
      for_each_bit(left, [&](int l) {
        Thread const& other = lanes_of_warp[l];
        if (other.argument == first.argument && other.source == first.source) peers |= bit(l);
      });
      for_each_bit(peers, [&](int l) { lanes_of_warp[l].result = peers; });
      wake(current_ / warp_size, peers);
      left &= ~peers;
    }
  }

  // Prints a line for each kind of wait in a warp. False if there is none.
  bool describe_warp(int w) const {
    Thread const* const lanes_of_warp = &threads_[w * warp_size];
    Mask shown = 0;
    for (int l = 0; l < warp_size; ++l) {
      Thread const& first = lanes_of_warp[l];
      if (!first.started || (shown & bit(l)) != 0) continue;
      bool const masked = (warps_[w].waiting & bit(l)) != 0;
      Mask alike = 0;
      for (int k = l; k < warp_size; ++k) {
        Thread const& other = lanes_of_warp[k];
        if (other.started && other.wait == first.wait && (!masked || other.mask == first.mask)) {
          alike |= bit(k);
        }
      }
      shown |= alike;
      std::cerr << "  team " << first.position.team << ", warp " << w % team_warps_ << ", lanes "
                << std::hex << std::showbase << alike;
      if (first.wait == Wait::none) {
        std::cerr << " run or spin";
      } else {
        std::cerr << " wait for " << name_of(first.wait);
      }
      if (masked) std::cerr << " of lanes " << first.mask;
      std::cerr << std::dec << '\n';
    }
    return shown != 0;
  }

  std::array<Thread, resident_threads> threads_;
  std::array<void*, resident_threads> mailboxes_{};
  std::array<Warp, resident_warps> warps_;
  std::array<Team, resident_warps> teams_;
  std::deque<int> asleep_;
  Mask ready_warps_ = 0;
  int current_ = 0;  // the thread that runs, or ran last
  bool leave_warp_ = false;

  fcontext_t launcher_ = nullptr;  // the host thread, while the grid runs
  fcontext_t finished_ = nullptr;  // never resumed
  fcontext_t* leaving_ = nullptr;
  context::stack_context new_stack_;

  Grid const* grid_ = nullptr;
  Body const* body_ = nullptr;
  int team_threads_ = 0;
  int team_warps_ = 0;
  int running_teams_ = 0;
  int64_t started_ = 0;
  int64_t progress_ = 0;   // writes and finished threads
  int64_t fruitless_ = 0;  // turns of sleepers since then, while nobody else could run

  uint64_t seed_ = 0;
  Random random_{0};
  int64_t patience_ = 0;  // chances to switch for each one that is taken
  int64_t first_team_ = 0;
  bool descending_ = false;
};

// Never destroyed, like the stacks.
Scheduler& scheduler = *new Scheduler;
std::mutex device;
uint64_t the_seed = 1;
thread_local int64_t launches = 0;

}  // namespace

void run(Grid const& grid, Body const& body) {
  if (in_kernel()) fail("a kernel launches a kernel");
  if (grid.teams <= 0) return;
  std::lock_guard const lock(device);
  scheduler.run(grid, body, the_seed, launches++);
}

void reseed(uint64_t seed) {
  the_seed = seed;
  launches = 0;
}

void fail(char const* message) {
  if (in_kernel()) scheduler.report(message);
  std::cerr << "Emulated GPU: " << message << '\n';
  std::abort();
}

void may_switch() {
  if (in_kernel()) scheduler.may_switch();
}

AtomicAccess::AtomicAccess(void const* word, std::size_t bytes) : word_(word), bytes_(bytes) {
  if (!in_kernel()) return;
  if ((bytes != 4 && bytes != 8) || reinterpret_cast<std::uintptr_t>(word) % bytes != 0) {
    fail("an atomic's word is not aligned, or has neither 4 nor 8 bytes");
  }
  scheduler.may_switch();
  before_ = contents();
}

AtomicAccess::~AtomicAccess() {
  if (!in_kernel()) return;
  if (contents() != before_) scheduler.note_progress();
  scheduler.may_switch();
}

uint64_t AtomicAccess::contents() const {
  return bytes_ == 4 ? __atomic_load_n(static_cast<std::uint32_t const*>(word_), __ATOMIC_RELAXED)
                     : __atomic_load_n(static_cast<uint64_t const*>(word_), __ATOMIC_RELAXED);
}

void pause() {
  if (in_kernel()) scheduler.pause();
}

void sync_team() { scheduler.sync_team(); }
void sync_lanes(Mask mask) { scheduler.collective(Wait::warp_barrier, mask, 0, 0); }
Mask ballot(Mask mask, bool vote) { return scheduler.collective(Wait::ballot, mask, vote, 0); }

std::uint32_t shuffle(Mask mask, std::uint32_t word, int from) {
  return static_cast<std::uint32_t>(scheduler.collective(Wait::shuffle, mask, word, from));
}

Mask lanes_with(void const* key) { return scheduler.lanes_with(key); }
void** team_mailboxes() { return scheduler.team_mailboxes(); }

}  // namespace BellowsTest::Emulator
