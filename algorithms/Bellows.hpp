// All of Bellows but the adapters, Bellows_KokkosKernels.hpp and Bellows_MPI.hpp.
#ifndef BELLOWS_HPP
#define BELLOWS_HPP

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Accumulator.hpp>
#include <Bellows_Along.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_Argwhere.hpp>
#include <Bellows_CopyIf.hpp>
#include <Bellows_Count.hpp>
#include <Bellows_Drain.hpp>
#include <Bellows_Emit.hpp>
#include <Bellows_Error.hpp>
#include <Bellows_FixedOverflow.hpp>
#include <Bellows_GroupBy.hpp>
#include <Bellows_GrowingExtent.hpp>
#include <Bellows_GrowingView.hpp>
#include <Bellows_KeyTraits.hpp>
#include <Bellows_LockArray.hpp>
#include <Bellows_Offsets.hpp>
#include <Bellows_Op.hpp>
#include <Bellows_PaddedArray.hpp>
#include <Bellows_Parallel.hpp>
#include <Bellows_ParallelScan.hpp>
#include <Bellows_RaggedArray.hpp>
#include <Bellows_Ranges.hpp>
#include <Bellows_Scratch.hpp>
#include <Bellows_ScratchPlan.hpp>
#include <Bellows_Select.hpp>
#include <Bellows_Temporary.hpp>

#endif
