// The kernel that takes a log into a map, part by part.
#ifndef BELLOWS_IMPL_ABSORB_PARTS_HPP
#define BELLOWS_IMPL_ABSORB_PARTS_HPP

#include <Bellows_Scratch.hpp>
#include <impl/map/Bellows_MapWriter.hpp>

namespace Bellows::Impl {

// A *task* is a share of one part's buffers. Teams draw the tasks in order, so they stay within a
// part or two. Each task has a writer, which combines the updates in the team's table if it can.
//
// A writer that finds the map full stops the kernel as it would a round: each warp leaves a
// bookmark, and no further task starts. The host then grows the map and launches the kernel again.
template <class Exec, class Bucket>
struct AbsorbParts {
  using Writer = MapWriter<Bucket>;
  using Entry = LogEntry<Bucket>;
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int threads = OutputTuning<Exec>::largest_team;
  static constexpr int batch = sizeof(Entry) <= 16 ? OutputTuning<Exec>::emit_batch : 1;

  struct alignas(8) Bookmark {
    uint32_t buffers;  // of the task, that the warp has finished
    uint32_t steps;    // that it has made in the next
  };

  MapSink<Bucket> sink;
  MapLog<Bucket> log;
  uint32_t first_part;
  uint32_t shares;  // of each part
  uint32_t tasks;
  Bookmark* bookmarks;  // for each warp of each task
  ControlBlock<1>* control;
  ControlBlock<1>* report;
  TeamSlot<StageLayout::Unit*> stage;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Lane<Exec> const me{team, scratch[stage].data(), Warp<Exec>(team)};
    RoundCounters& round = control->round;
    while (true) {
      uint32_t task = tasks;
      if (team.team_rank() == 0 && !round.has_stopped()) {
        task = static_cast<uint32_t>(fetch_add(&round.entered, 1));
      }
      team.team_broadcast(task, 0);
      if (task >= tasks) break;
      Writer writer(sink);
      writer.start(me);
      team.team_barrier();
      Bookmark& bookmark = bookmarks[task * (threads / lanes) + me.warp.in_team];
      Bookmark const reached = run(me.warp, writer, task, bookmark);
      writer.finish(me);
      if (me.warp.leads()) bookmark = reached;
      if (writer.full) round.stop();
      team.team_barrier();
    }
    if (me.warp.in_team != 0 || !me.warp.arrives_last(&round.left, team.league_size())) return;
    me.warp.sync();
    control->move_to(me.warp, report);
    sink.conclude(me.warp, report->outputs[0], {});
  }

  KOKKOS_FORCEINLINE_FUNCTION Bookmark run(Warp<Exec> const& warp, Writer& writer, uint32_t task,
                                           Bookmark at) const {
    uint32_t const part = first_part + task / shares;
    uint32_t const share = task % shares;
    for (; share + at.buffers * shares < log.teams; at = {at.buffers + 1, 0}) {
      uint32_t const buffer = log.buffer(share + at.buffers * shares, part);
      uint32_t const length = log.lengths[buffer];
      Entry const* const entries = log.entries_of(buffer);
      // The warps rotate by an odd step, so that a buffer's partial end falls to each in turn.
      uint32_t const own = (warp.in_team + at.buffers * 7) % (threads / lanes) * lanes;
      for (uint32_t first; (first = (at.steps * threads + own) * batch) < length;) {
        typename Writer::Item items[batch] = {};
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < batch; ++b) {
          uint32_t const k = first + b * lanes + warp.lane;
          if (k < length) items[b].set(Entry(entries[k]).record);
        }
        writer.absorb(warp, items);
        ++at.steps;
        if (warp.any(writer.full)) return at;
      }
    }
    return at;
  }
};

}  // namespace Bellows::Impl

#endif
