// The emulated GPU's threads. Each is a fiber, several teams of them are resident, and they take
// turns in an order that is drawn from a seed. Nothing here knows Kokkos.
#pragma once

#include <cstddef>
#include <cstdint>
#include <typeinfo>

namespace BellowsTest::Emulator {

// The lanes that the library is told of. With 1, it sees a GPU whose width it does not know.
inline constexpr int lanes = BELLOWS_EMULATED_LANES;
inline constexpr int warp_size = lanes == 1 ? 32 : lanes;
inline constexpr int max_team_threads = 1024;
inline constexpr int resident_threads = 2048;

using Mask = std::uint64_t;

constexpr Mask first_lanes(int count) { return ~Mask{0} >> (64 - count); }

struct Grid {
  std::type_info const& kernel;  // for reports
  std::int64_t teams;
  int team_size;
  int vector_length = 1;
  std::size_t scratch_bytes = 0;  // of each team, which start as garbage
};

// Where a thread is in its grid.
struct Position {
  std::int64_t team;
  int thread;  // in the team, with each vector lane counted
  int vector_length;
  char* scratch;
};

// Refers to what a thread does. A std::function for each kernel would be slow to compile.
class Body {
 public:
  template <class F>
  Body(F const& f)
      : closure_(&f), call_([](void const* closure, Position const& at) {
          (*static_cast<F const*>(closure))(at);
        }) {}

  void operator()(Position const& at) const { call_(closure_, at); }

 private:
  void const* closure_;
  void (*call_)(void const*, Position const&);
};

// Runs `body` in every thread, and returns when all have finished. One grid runs at a time.
// A deadlock or a misused collective ends the process with a report.
void run(Grid const& grid, Body const& body);

// Starts the orders afresh. The grids that a host thread runs from here on depend on `seed` alone.
void reseed(std::uint64_t seed);

// Null outside a kernel.
inline thread_local Position const* position = nullptr;

inline bool in_kernel() { return position != nullptr; }

[[noreturn]] void fail(char const* message);

// ---- Turns. Outside a kernel, these do nothing.

// Lets other threads run, or not, as the seed decides.
void may_switch();

// Spans an atomic operation. Other threads may run before it and after it, and if it changes its
// word, those that spin may have something new to see. A misaligned word is reported.
class AtomicAccess {
 public:
  template <class W>
  explicit AtomicAccess(W const* word) : AtomicAccess(word, sizeof(W)) {}
  AtomicAccess(AtomicAccess const&) = delete;
  AtomicAccess& operator=(AtomicAccess const&) = delete;
  ~AtomicAccess();

 private:
  AtomicAccess(void const* word, std::size_t bytes);
  std::uint64_t contents() const;

  void const* word_;
  std::size_t bytes_;
  std::uint64_t before_ = 0;
};

// Lets other threads run, because this one waits for them.
void pause();

// ---- Collectives. Each returns once all the threads that it names have called it.

void sync_team();
void sync_lanes(Mask mask);
Mask ballot(Mask mask, bool vote);

// The `word` of lane `from`, modulo the warp's size. It is garbage if `mask` leaves that lane out.
std::uint32_t shuffle(Mask mask, std::uint32_t word, int from);

// The lanes that arrive here together, through the same chain of calls, with the same `key`. They
// are usually all that could, but a lane may be left behind at any time.
Mask lanes_with(void const* key);

// One pointer for each thread of this team, for collectives that are built on the others.
void** team_mailboxes();

}  // namespace BellowsTest::Emulator
