// &DynamicRupture and its model.
//
// SeisSol's normal points away from the side that it calls plus, which is the hanging wall here.
// Its strike and its dip then make right-lateral and upward slip of that wall positive, so
// components along the strike change their sign, and those along the dip keep it.
#include <algorithm>
#include <cmath>

#include "modules/wave/files/parameters/derived.hpp"
#include "modules/wave/files/seissol/setup.hpp"

namespace seiche::wave::seissol {
namespace {

const std::string rupture_group = "DynamicRupture.";

/// Collects what the fault needs of the model, so that one evaluation serves all of it.
class FaultNeeds {
 public:
  FaultNeeds(const Model& model, std::string purpose)
      : model_(model), purpose_(std::move(purpose)) {}

  /// The first of these spellings that the model gives.
  std::optional<std::string> spelling(const Names& names) const {
    const auto found =
        std::ranges::find_if(names, [&](const auto& name) { return model_.gives(name); });
    return found == names.end() ? std::nullopt : std::optional(*found);
  }
  void require(Parameter& target, const Names& names, double sign = 1) {
    names_.push_back(spelling(names).value_or(names[0]));
    targets_.emplace_back(&target, sign);
  }
  void allow(Parameter& target, const std::string& name) {
    if (model_.gives(name)) require(target, {name});
  }
  void fill(const Communicator& comm) const {
    model_.require(names_, purpose_);
    const auto parameters = model_.parameters(comm, names_);
    for (std::size_t n = 0; n < names_.size(); ++n) {
      Parameter& target = *targets_[n].first = parameters.at(names_[n]);
      if (targets_[n].second > 0) continue;
      target = changed(target, std::negate());
      target.where += ", with its sign changed";
    }
  }
  const Model& model() const { return model_; }

 private:
  const Model& model_;
  std::string purpose_;
  Names names_;
  std::vector<std::pair<Parameter*, double>> targets_;
};

/// The names of a load in a model: its tensor's, and its tractions' in their spellings.
struct LoadNames {
  Names tensor;
  std::array<Names, 3> tractions;

  /// Nucleations count from 1.
  static LoadNames of_nucleation(int number) {
    const std::string name = number > 1 ? formatted("nuc{}_", number) : "nuc_";
    return {tensor_names(name), {{{"T" + name + "n"}, {"T" + name + "s"}, {"T" + name + "d"}}}};
  }
  bool may_differ_from_zero(const Model& model) const {
    Names all = tensor;
    for (const Names& traction : tractions) all.push_back(traction[0]);
    return std::ranges::any_of(
        all, [&](const auto& name) { return model.gives(name) && model.constant(name) != 0; });
  }
  void require(FaultNeeds& needs, FaultLoad& load) const {
    if (std::ranges::none_of(
            tractions, [&](const Names& names) { return needs.spelling(names).has_value(); })) {
      for (int c = 0; c < 6; ++c) needs.require(load.tensor[c], {tensor[c]});
      return;
    }
    if (const auto mixed = needs.spelling(tensor)) {
      throw InputError("{}: it gives {} beside tractions such as {}; give a tensor or tractions",
                       needs.model().path(), *mixed, tractions[0][0]);
    }
    needs.require(load.normal, tractions[0]);
    needs.require(load.strike, tractions[1], -1);
    needs.require(load.dip, tractions[2]);
  }
};

void read_loads(Namelists& lists, FaultNeeds& needs, Fault& fault, Settings& settings) {
  constexpr int most_nucleations = 32;
  LoadNames{tensor_names("s_"), {{{"T_n", "Pn0"}, {"T_s", "Ts0"}, {"T_d", "Td0"}}}}.require(
      needs, fault.prestress);
  const int count = lists.integer(rupture_group + "nucleationCount", 1);
  if (count < 0 || count > most_nucleations)
    lists.fail(rupture_group + "nucleationCount", formatted("expected 0 to {}", most_nucleations));
  fault.nucleation.reserve(count);  // `needs` points into it
  for (int number = 1; number <= count; ++number) {
    const std::string ending = number > 1 ? formatted("{}_0", number) : "_0";
    const double start = lists.number(formatted("{}s{}", rupture_group, ending), 0.0);
    const std::string lasting = formatted("{}t{}", rupture_group, ending);
    const double duration = lists.number(lasting, 0.0);
    if (number == 1) fault.forced_duration = duration;
    const LoadNames names = LoadNames::of_nucleation(number);
    if (!names.may_differ_from_zero(needs.model())) continue;
    if (duration > 0) {
      names.require(needs, fault.nucleation.emplace_back(Nucleation{{}, start, duration}).load);
    } else {
      settings.warnings.push_back(
          lists.where(lasting) +
          ": it is zero, so as in SeisSol the nucleation stress is never applied");
    }
  }
}

/// Under its name or its older one.
double number_of(Namelists& lists, const std::string& name, const std::string& older) {
  return lists.number(
      rupture_group +
      (lists.has(rupture_group + older) && !lists.has(rupture_group + name) ? older : name));
}

void read_weakening(Namelists& lists, FaultNeeds& needs, Fault& fault) {
  needs.require(fault.static_friction, {"mu_s"});
  needs.require(fault.dynamic_friction, {"mu_d"});
  needs.require(fault.slip_distance, {"d_c"});
  needs.require(fault.cohesion, {"cohesion"}, -1);
  needs.allow(fault.forced_time, "forced_rupture_time");
  if (fault.friction != Friction::delayed_weakening) return;
  fault.delay_rate = number_of(lists, "pc_vStar", "v_star");
  fault.delay_distance = number_of(lists, "pc_prakashLength", "L");
}

void read_rate_and_state(Namelists& lists, FaultNeeds& needs, Fault& fault) {
  fault.forced_duration = 0;
  needs.require(fault.a, {"rs_a"});
  needs.require(fault.slip_distance, {"rs_sl0", "RS_sl0"});
  fault.reference_rate = lists.positive(rupture_group + "RS_sr0");
  fault.initial_rate = std::hypot(lists.number(rupture_group + "RS_iniSlipRate1"),
                                  lists.number(rupture_group + "RS_iniSlipRate2"));
  // The model overrules the parameter file.
  const auto read = [&](Parameter& target, const std::string& name, const std::string& older) {
    if (needs.model().gives(name)) return needs.require(target, {name});
    target = number_of(lists, name, older);
    target.where = lists.where(rupture_group + name);
  };
  read(fault.b, "rs_b", "rs_b");
  read(fault.reference_friction, "rs_f0", "rs_f0");
  if (fault.friction != Friction::strong_weakening) return;
  read(fault.weakened_friction, "rs_muw", "Mu_W");
  needs.require(fault.weakening_rate, {"rs_srW"});
}

void read_imposed_slip(const Communicator& comm, bool yoffe, FaultNeeds& needs, Fault& fault) {
  needs.require(fault.strike_slip, {"strike_slip"}, -1);
  needs.require(fault.dip_slip, {"dip_slip"});
  needs.require(fault.onset, {"rupture_onset"});
  needs.require(fault.rise_time, {yoffe ? "tau_R" : "rupture_rise_time"});
  if (yoffe) needs.require(fault.smoothing_time, {"tau_S"});
  needs.fill(comm);
  // Grids hold zeros where nothing slips, and SeisSol too keeps the rise time the longer one.
  Parameter& shortest = yoffe ? fault.smoothing_time : fault.rise_time;
  shortest = changed(shortest, [](double time) { return time > 0 ? time : 1e-3; });
  if (!yoffe) return;
  fault.rise_time = combined(fault.rise_time, fault.smoothing_time,
                             [](double rise, double smoothing, const Place& /*place*/) {
                               return std::max(rise, smoothing);
                             });
}

std::optional<HangingWall> read_plus_side(Namelists& lists) {
  const Vec3 reference{lists.number(rupture_group + "XRef", 0.0),
                       lists.number(rupture_group + "YRef", 0.0),
                       lists.number(rupture_group + "ZRef", 0.0)};
  const std::string name = rupture_group + "refPointMethod";
  const int method = lists.integer(name, 0);
  if (method == 0) return HangingWall{reference, true};
  if (method != 1 || norm(reference) == 0)
    lists.fail(name,
               "expected 0 for a point, or 1 for a direction, which XRef, YRef and ZRef give");
  return HangingWall{-1 * reference, false};
}

}  // namespace

void read_rupture(const Communicator& comm, Namelists& lists, Settings& settings) {
  static const std::map<int, Friction> laws = {
      {2, Friction::slip_weakening},  {3, Friction::ageing},
      {4, Friction::slip_law},        {6, Friction::delayed_weakening},
      {16, Friction::slip_weakening}, {33, Friction::imposed_slip},
      {34, Friction::imposed_slip},   {103, Friction::strong_weakening}};
  const int law = lists.integer(rupture_group + "FL", 0);
  const bool enabled = lists.flag(rupture_group + "enabled", true) && law != 0;
  if (enabled && !laws.contains(law)) {
    lists.fail(
        rupture_group + "FL",
        formatted("Seiche lacks friction law {}; it has 2 and 16, 6, 3, 4, 103, 33 and 34", law));
  }
  if (!enabled) return;
  Fault fault{.friction = laws.at(law),
              .hanging_wall = read_plus_side(lists),
              .where = lists.where(rupture_group + "FL")};
  const Model model = read_model(lists, rupture_group + "ModelFileName", settings);
  FaultNeeds needs(model, formatted("FL = {}", law));
  if (fault.friction == Friction::imposed_slip) {
    read_imposed_slip(comm, law == 33, needs, fault);
  } else {
    read_loads(lists, needs, fault, settings);
    const bool weakens =
        fault.friction == Friction::slip_weakening || fault.friction == Friction::delayed_weakening;
    (weakens ? read_weakening : read_rate_and_state)(lists, needs, fault);
    needs.fill(comm);
  }
  settings.problem.faults.push_back(std::move(fault));
}

}  // namespace seiche::wave::seissol
