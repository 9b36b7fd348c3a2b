// SPDX-License-Identifier: 0BSD
// Names with no translation that a row's signature cannot declare. They are here so that the rest
// of a source still parses, and so that each use is reported with its reason.
#pragma once
