// SPDX-License-Identifier: 0BSD
// The warp operations under CUDA's names, with CUDA's arguments. See warp.cl.
#include "warp.cl"
#ifndef CU2CL_WARP_NAMES_CL
#define CU2CL_WARP_NAMES_CL

#define cu2cl_activemask() cu2cl_activemask_if(true)
#define cu2cl_activemask_if(active) cu2cl_active_lanes(cu2cl_warps, active)

#define cu2cl_syncwarp(mask...) cu2cl_sync_lanes(true, cu2cl_lanes_named(mask))
#define cu2cl_syncwarp_if(rest...) cu2cl_sync_lanes(rest)

#define cu2cl_shfl_sync(rest...) cu2cl_shfl_sync_if(true, rest)
#define cu2cl_shfl_up_sync(rest...) cu2cl_shfl_up_sync_if(true, rest)
#define cu2cl_shfl_down_sync(rest...) cu2cl_shfl_down_sync_if(true, rest)
#define cu2cl_shfl_xor_sync(rest...) cu2cl_shfl_xor_sync_if(true, rest)
#define cu2cl_ballot_sync(rest...) cu2cl_ballot_sync_if(true, rest)
#define cu2cl_any_sync(rest...) cu2cl_any_sync_if(true, rest)
#define cu2cl_all_sync(rest...) cu2cl_all_sync_if(true, rest)
#define cu2cl_uni_sync(rest...) cu2cl_uni_sync_if(true, rest)
#define cu2cl_match_any_sync(rest...) cu2cl_match_any_sync_if(true, rest)
#define cu2cl_match_all_sync(rest...) cu2cl_match_all_sync_if(true, rest)
#define cu2cl_reduce_add_sync(rest...) cu2cl_reduce_add_sync_if(true, rest)
#define cu2cl_reduce_min_sync(rest...) cu2cl_reduce_min_sync_if(true, rest)
#define cu2cl_reduce_max_sync(rest...) cu2cl_reduce_max_sync_if(true, rest)
#define cu2cl_reduce_and_sync(rest...) cu2cl_reduce_and_sync_if(true, rest)
#define cu2cl_reduce_or_sync(rest...) cu2cl_reduce_or_sync_if(true, rest)
#define cu2cl_reduce_xor_sync(rest...) cu2cl_reduce_xor_sync_if(true, rest)

#define cu2cl_shfl_sync_if(rest...) cu2cl_shuffle(CU2CL_FROM_LANE, cu2cl_warps, rest)
#define cu2cl_shfl_up_sync_if(rest...) cu2cl_shuffle(CU2CL_FROM_BELOW, cu2cl_warps, rest)
#define cu2cl_shfl_down_sync_if(rest...) cu2cl_shuffle(CU2CL_FROM_ABOVE, cu2cl_warps, rest)
#define cu2cl_shfl_xor_sync_if(rest...) cu2cl_shuffle(CU2CL_FROM_XOR, cu2cl_warps, rest)
#define cu2cl_ballot_sync_if(rest...) cu2cl_vote(cu2cl_warps, rest)
#define cu2cl_any_sync_if(rest...) cu2cl_any_lane(cu2cl_warps, rest)
#define cu2cl_all_sync_if(rest...) cu2cl_all_lanes(cu2cl_warps, rest)
#define cu2cl_uni_sync_if(rest...) cu2cl_lanes_agree(cu2cl_warps, rest)
#define cu2cl_match_any_sync_if(rest...) cu2cl_match_any(cu2cl_warps, rest)
#define cu2cl_match_all_sync_if(rest...) cu2cl_match_all(cu2cl_warps, rest)
#define cu2cl_reduce_add_sync_if(rest...) cu2cl_reduce(CU2CL_ADD, cu2cl_warps, rest)
#define cu2cl_reduce_min_sync_if(rest...) cu2cl_reduce(CU2CL_MIN, cu2cl_warps, rest)
#define cu2cl_reduce_max_sync_if(rest...) cu2cl_reduce(CU2CL_MAX, cu2cl_warps, rest)
#define cu2cl_reduce_and_sync_if(rest...) cu2cl_reduce(CU2CL_AND, cu2cl_warps, rest)
#define cu2cl_reduce_or_sync_if(rest...) cu2cl_reduce(CU2CL_OR, cu2cl_warps, rest)
#define cu2cl_reduce_xor_sync_if(rest...) cu2cl_reduce(CU2CL_XOR, cu2cl_warps, rest)

// The old forms, which have no mask, concern the lanes that are there.
#define cu2cl_shfl(rest...) cu2cl_shfl_if(true, rest)
#define cu2cl_shfl_up(rest...) cu2cl_shfl_up_if(true, rest)
#define cu2cl_shfl_down(rest...) cu2cl_shfl_down_if(true, rest)
#define cu2cl_shfl_xor(rest...) cu2cl_shfl_xor_if(true, rest)
#define cu2cl_ballot(rest...) cu2cl_ballot_if(true, rest)
#define cu2cl_any(rest...) cu2cl_any_if(true, rest)
#define cu2cl_all(rest...) cu2cl_all_if(true, rest)

#define cu2cl_shfl_if(on, rest...) cu2cl_shfl_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_shfl_up_if(on, rest...) cu2cl_shfl_up_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_shfl_down_if(on, rest...) cu2cl_shfl_down_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_shfl_xor_if(on, rest...) cu2cl_shfl_xor_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_ballot_if(on, rest...) cu2cl_ballot_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_any_if(on, rest...) cu2cl_any_sync_if(on, CU2CL_PRESENT, rest)
#define cu2cl_all_if(on, rest...) cu2cl_all_sync_if(on, CU2CL_PRESENT, rest)

#endif
