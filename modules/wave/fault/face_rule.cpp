#include "modules/wave/fault/face_rule.hpp"

#include <algorithm>

#include "modules/wave/kernels/bernstein.hpp"
#include "modules/wave/kernels/storage.hpp"
#include "modules/wave/method/basis.hpp"

namespace seiche::wave::fault {
namespace {

/// The points whose coordinates are a, b and the rest, in any order.
struct Orbit {
  double weight;
  double a;
  double b = a;
};

/// Dunavant 1985, Int. J. Numer. Methods Eng. 21, for the degrees 4, 6, 8, 10 and 12.
std::vector<Orbit> orbits_of(int order) {
  const std::vector<Orbit> all[] = {
      {{0.223381589678011, 0.445948490915965}, {0.109951743655322, 0.091576213509771}},
      {{0.116786275726379, 0.249286745170910},
       {0.050844906370207, 0.063089014491502},
       {0.082851075618374, 0.053145049844817, 0.310352451033784}},
      {{0.144315607677787, 1.0 / 3},
       {0.095091634267285, 0.459292588292723},
       {0.103217370534718, 0.170569307751760},
       {0.032458497623198, 0.050547228317031},
       {0.027230314174435, 0.008394777409958, 0.263112829634638}},
      {{0.090817990382754, 1.0 / 3},
       {0.036725957756467, 0.485577633383657},
       {0.045321059435528, 0.109481575485037},
       {0.072757916845420, 0.141707219414880, 0.307939838764121},
       {0.028327242531057, 0.025003534762686, 0.246672560639903},
       {0.009421666963733, 0.009540815400299, 0.066803251012200}},
      {{0.025731066440455, 0.488217389773805},
       {0.043692544538038, 0.439724392294460},
       {0.062858224217885, 0.271210385012116},
       {0.034796112930709, 0.127576145541586},
       {0.006166261051559, 0.021317350453210},
       {0.040371557766381, 0.115343494534698, 0.275713269685514},
       {0.022356773202303, 0.022838332222257, 0.281325580989940},
       {0.017316231108659, 0.025734050548330, 0.116251915907597}}};
  return all[order - min_order];
}

std::vector<double> face_basis(int degree, const OnFace& at) {
  const std::vector<double> all = basis_values(degree, {0, at[0], at[1], at[2]});
  return {all.begin() + cell_size(degree - 1), all.end()};
}

}  // namespace

FaceRule::FaceRule(int order) : degree(order - 1) {
  for (const auto& [weight, a, b] : orbits_of(order)) {
    OnFace point = {a, b, a == 1.0 / 3 ? a : 1 - a - b};
    std::ranges::sort(point);
    do {
      points.push_back(point);
      weights.push_back(weight);
    } while (std::ranges::next_permutation(point).found);
  }
}

int FaceRule::nearest(const OnFace& at) const {
  const auto distance = [&](const OnFace& point) {
    return std::hypot(point[0] - at[0], point[1] - at[1], point[2] - at[2]);
  };
  return static_cast<int>(std::ranges::min_element(points, {}, distance) - points.begin());
}

std::vector<double> FaceRule::projection(int n) const {
  std::vector<std::vector<double>> basis(size());
  std::ranges::transform(points, basis.begin(), [n](OnFace at) { return face_basis(n, at); });
  const Cholesky mass(face_size(n), [&](int i, int j) {
    double sum = 0;
    for (int p = 0; p < size(); ++p) sum += weights[p] * basis[p][i] * basis[p][j];
    return sum;
  });
  std::vector<double> matrix(face_size(n) * points.size());
  for (int p = 0; p < size(); ++p) {
    const std::vector<double> column = mass.solve(basis[p]);
    for (int k = 0; k < face_size(n); ++k) matrix[k * size() + p] = weights[p] * column[k];
  }
  return matrix;
}

std::vector<double> FaceRule::weights_at(const OnFace& at, int n) const {
  const std::vector<double> matrix = projection(n);
  const std::vector<double> basis = face_basis(n, at);
  std::vector<double> shares(size());
  for (std::size_t i = 0; i < matrix.size(); ++i)
    shares[i % size()] += basis[i / size()] * matrix[i];
  return shares;
}

std::vector<double> FaceRule::evaluation() const {
  std::vector<double> values;
  for (const OnFace& point : points) {
    for (int n = 0; n <= degree; ++n)
      std::ranges::copy(face_basis(n, point), std::back_inserter(values));
  }
  for (int n = 0; n <= degree; ++n) values.insert(values.end(), face_size(n), 1.0 / face_size(n));
  return values;
}

}  // namespace seiche::wave::fault
