// One material for a piece of a model that varies. It has the mean slownesses, so travel times
// across the piece are kept; the mean density; and 1 / Q averaged over the travel time.
#pragma once

#include "modules/earth/depth_model.hpp"
#include "modules/wave/method/mesh.hpp"

namespace seiche::wave {

class MaterialMean {
 public:
  /// Impossible materials, such as the gaps of a grid, count only if there is no other.
  void add(const Material& material, double weight);
  /// Adds the part of the model between two heights, with `weight` for all of it.
  void add(const earth::DepthModel& model, double low, double high, double weight);

  /// Of the rock or of the water, whichever there is more of.
  Material mean() const;
  /// What the mean leaves out: the variance of the slowest waves' slowness, over its mean squared.
  double variance() const;

 private:
  struct Sums {
    double weight = 0;
    double density = 0;
    std::array<double, 2> slowness = {};  // of P waves and of the slowest
    std::array<double, 2> loss = {};
    double squared_slowness = 0;
    Material first = {};
    bool uniform = true;
  };
  const Sums& larger() const { return water_.weight > rock_.weight ? water_ : rock_; }

  Sums rock_;
  Sums water_;
  Material impossible_;
};

/// The frequency up to which a piece of that height may be replaced by its mean, for about 3% of
/// misfit. The error grows with the variance, and with the wavelengths in the piece.
inline double frequency_of_averaging(double variance, double speed, double height) {
  return variance > 0 ? 0.008 * speed / (variance * height) : Bounds::far;
}

/// How much two materials differ: the largest logarithm of the ratios of speeds and densities.
double contrast(const Material& a, const Material& b);

/// Whether points may lie outside a model that refuses them, as the corners of elements do.
enum class Coverage { required, extended };

/// Collective. The rule's material at this rank's points.
std::vector<Material> sample_rule(const Communicator& comm, const MaterialRule& rule,
                                  const std::vector<Vec3>& points, Coverage coverage);

/// A vertical line.
struct Segment {
  double x = 0;
  double y = 0;
  double low = 0;
  double high = 0;
  int volume = 0;
};

/// Collective. The rule's model along each of this rank's lines: sampled at `samples` heights, and
/// more finely wherever it changes, which finds its jumps to a ten-millionth of the line.
std::vector<earth::DepthModel> trace_model(const Communicator& comm, const MaterialRule& rule,
                                           const std::vector<Segment>& lines, int samples);

/// For a model that varies with height alone, of which one line serves for all.
inline constexpr int samples_of_lone_line = 4096;

/// Counts a material that no model should give. `place` names where it was found.
void check_material(const MaterialRule& rule, const Material& material,
                    const std::function<std::string()>& place, ErrorTally& impossible);
inline constexpr const char* material_remedy = "correct its values or name their units";

/// The number of the rule that serves each volume, or -1. Refuses two rules for one volume.
std::map<int, int> rules_of_volumes(const std::set<int>& volumes, const GroupNames& names,
                                    const std::vector<MaterialRule>& rules);
/// Refuses a rule that names a volume which the mesh lacks.
void require_named_volumes(const std::set<int>& volumes, const GroupNames& names,
                           const std::vector<MaterialRule>& rules, const std::string& mesh);

}  // namespace seiche::wave
