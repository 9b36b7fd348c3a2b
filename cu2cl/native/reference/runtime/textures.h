// SPDX-License-Identifier: 0BSD
// What arrays.cpp, textures.cpp and sampling.cpp share.
#pragma once

#include "runtime.h"

#include "views.h"

namespace cu2cl_ref {

using cu2cl_views::Layout;
using View = cu2cl_probe_view;

cudaError_t checkFormat(const cudaChannelFormatDesc &);
cudaError_t findArray(const void *handle, bool isMipmap, Layout &);  // reports a wrong handle
void forgetArrays();

}  // namespace cu2cl_ref
