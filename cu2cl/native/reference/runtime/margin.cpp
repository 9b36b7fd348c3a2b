// SPDX-License-Identifier: 0BSD
// Linked before and after the program's own objects, so that a small overrun of a __shared__ array
// cannot reach the thread-local state of the runtime.
__attribute__((used)) static __thread char margin[32 * 1024];
