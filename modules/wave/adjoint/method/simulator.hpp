// A study's events in one model after another, on groups of ranks.
#pragma once

#include "core/parallel/rank_group.hpp"
#include "modules/wave/adjoint/method/forward_run.hpp"
#include "modules/wave/adjoint/method/node_model.hpp"
#include "modules/wave/box/turn.hpp"

namespace seiche::wave::adjoint {

/// Calls that speak of an event or a shot are collective within its group; the others, over all
/// ranks.
class Simulator {
 public:
  /// Refuses a study that makes no sense. It must outlive this object.
  Simulator(const Communicator& comm, const Study& study, Monitor& monitor, bool one_group = false);

  /// Meshes for the grid's present nodes and this band, and forgets all windows.
  void begin_band(const std::array<double, 2>& band);
  /// For the media that follow; at first, `inside`.
  void set_reach(Reach reach) { reach_ = reach; }
  /// The mesh and the windows stay.
  void set_nodes(std::vector<Material> nodes);

  enum class Wanted { misfit, model_gradient, all_derivatives };
  /// The first call in a band chooses the windows.
  Gradient evaluate(Wanted wanted);

  /// Runs work(event) for those of this rank's group, and shares its errors with all ranks.
  void for_each_event(const std::function<void(std::size_t)>& work);
  /// The sources lie in the user's axes. The run goes on for so many seconds past `end_time`.
  std::unique_ptr<Shot> shoot(const Sources& sources, double overtime = 0);
  /// The event's comparer, with these motions predicted.
  Comparer& compare(std::size_t event, const Shot& shot, const Motions& motions);
  /// Adds what it measures to this group's assessment.
  void assess(std::size_t event, const Shot& shot, Assessment& assessment);
  /// Replaces each group's by that of all. Refuses one without a window.
  void combine(Assessment& assessment) const;

  const Communicator& group() const { return group_.comm(); }
  bool leads() const { return group().is_root(); }
  /// Settled, along the box's axes.
  const Problem& problem() const { return problem_; }
  const Turn& turn() const { return turn_; }
  /// In Hz: the highest that matters in this band, and that which the forward field holds.
  double frequency() const { return frequency_; }
  double forward_frequency() const { return forward_frequency_; }
  Medium& medium();
  Transfer transfer_for(const Pieces& pieces);

 private:
  Sources sources_to_mesh_for() const;
  Geometry geometry_of(const Shot& shot) const;
  /// R and T turn as the source moves. The misfit's derivatives for that alone.
  Vec3 slopes_by_rotation(std::size_t event, const Shot& shot, const Motions& motions) const;
  void collect_kernels(Gradient& gradient);

  Communicator comm_;
  const Study& study_;
  Monitor& monitor_;
  RankGroup group_;
  Turn turn_;
  std::optional<NodeModel> model_;
  Comparison comparison_;
  Problem problem_;
  std::optional<MeshedBox> box_;
  double frequency_ = 0;
  double forward_frequency_ = 0;
  Reach reach_ = Reach::inside;
  std::unique_ptr<Medium> medium_;
  FieldStore store_;
  std::vector<std::optional<Comparer>> comparers_;
  /// Whether the monitor has yet to hear this band's plan.
  bool unreported_ = true;
};

/// Refuses what can be seen to be wrong without a mesh.
void validate(const Study& study);
/// Collective, since ranks hold the data of different events.
void validate_data(const Communicator& comm, const Study& study);
void validate_band(const Problem& problem, const std::array<double, 2>& band,
                   const std::string& key);

int groups_for(const Communicator& comm, const Study& study);

}  // namespace seiche::wave::adjoint
