// What is known of the winds before there is a mesh.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "modules/transport/method/layers.hpp"

namespace seiche {
class ArrayList;
}

namespace seiche::transport {

struct FieldShape;
struct SubdomainSizes;
class WindsOnMesh;

struct WindSource {
  Layers layers;
  double top_speed = 0;              ///< m/s, of the records that have been read
  std::vector<double> record_times;  ///< ascending times that no step may straddle
  std::string identity;              ///< tells these winds from others, to users and checkpoints
  std::function<std::shared_ptr<WindsOnMesh>(ArrayList&, const SubdomainSizes&, const FieldShape&)>
      on_mesh;
};

/// Makes `on_mesh` give, at the time t, the opposite of the flow at `end` - t.
void reverse_winds(WindSource& winds, double end);

}  // namespace seiche::transport
