// Where in a column a field or a stage has its values.
#pragma once

#include <cstdint>

namespace seiche::stencil {

/// A grid of nk layers has nk + 1 interfaces. Layer k lies between the interfaces k and k + 1.
enum class On : std::uint8_t { layers, interfaces };

namespace detail {
constexpr int extra_levels(On on) { return on == On::interfaces ? 1 : 0; }
}  // namespace detail

}  // namespace seiche::stencil
