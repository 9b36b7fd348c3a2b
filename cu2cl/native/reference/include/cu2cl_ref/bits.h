// SPDX-License-Identifier: 0BSD
// Reads the bytes of one type as another.
#pragma once

namespace cu2cl_ref {

template <class To_, class From_> inline To_ bitsAs(From_ from) {
    To_ to = To_();
    __builtin_memcpy((void *)&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

}  // namespace cu2cl_ref
