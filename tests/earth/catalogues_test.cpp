// Sources from catalogues and slip models, their dates, and the low-pass filter.
#include <complex>

#include "modules/earth/files/settings.hpp"
#include "tests/earth/texts.hpp"
#include "tests/support/testing.hpp"

namespace seiche::earth {
namespace {

class Catalogues : public ::testing::Test {
 protected:
  Sources inline_source(const std::string& keys) const {
    const Section root =
        RunFile(geography + "\n[source]\n" + keys, scratch.path() / "run.toml").root();
    return read_sources(root, read_geography(root.section("geography")));
  }
  Sources read(const std::string& content, const std::string& keys = "") const {
    scratch.write("source", content);
    return inline_source("file = 'source'\n" + keys);
  }
  auto refuses(const std::string& content, const std::string& phrase,
               const std::string& keys = "") const {
    return testing::fails_with([&] { read(content, keys); }, {phrase});
  }
  static double value_at(const Sources& sources, double time) {
    const Pulse& pulse = sources.points[0].pulse;
    const Knot* const knots = sources.pulses.knots().data();
    return (pulse.integral(time + 1e-5, knots) - pulse.integral(time - 1e-5, knots)) / 2e-5;
  }
  static std::complex<double> spectrum(const Sources& sources, double frequency) {
    std::complex<double> sum = 0;
    for (int i = -8000; i < 8000; ++i)
      sum +=
          0.002 * value_at(sources, 0.002 * i) * std::polar(1.0, -2 * pi * frequency * 0.002 * i);
    return sum;
  }

  testing::ScratchFolder scratch;
  std::string geography = "geography.origin = { longitude = 7.4, latitude = 46.2 }";
};

TEST_F(Catalogues, AllFormatsGiveTheSameEarthquake) {
  for (const std::string& text : {texts::cmtsolution(), texts::ndk, texts::quakeml()}) {
    const Sources sources = read(text);
    const PointSource& source = sources.points.at(0);
    const Tensor right = {-3e17, -1e17, 4e17, 1.05e18, 5e16, 2e17};
    for (int c = 0; c < 6; ++c) EXPECT_NEAR(source.tensor[c], right[c], 1e10) << text;
    EXPECT_LT(norm(source.position - Vec3{0, 0, -12000}), 1e-6);
    EXPECT_NEAR(source.pulse.t0, 5.5, 1e-6);
    EXPECT_NEAR(source.pulse.width, 1.8 / 2.30234, 1e-5);
    EXPECT_EQ(sources.event->name, "C201903092050A");
    EXPECT_EQ(sources.event->time_text(), "2019-03-09T20:50:46.250Z");
    EXPECT_EQ(source.burial.has_value(), text == texts::cmtsolution());
    EXPECT_EQ(read(text, "datum = 'surface'").points[0].burial, 12000);
    EXPECT_FALSE(read(text, "datum = 'sea_level'").points[0].burial);
  }
}

TEST_F(Catalogues, ANodalPlaneAndAMagnitudeMakeADoubleCouple) {
  const std::string event = texts::quakeml(
      "<nodalPlanes><nodalPlane1><strike><value>35</value></strike><dip><value>50</value></dip>"
      "<rake><value>110</value></rake></nodalPlane1></nodalPlanes>");
  const std::string rate = "moment_rate = { kind = 'gaussian', sigma = 1 }\n";
  const PointSource found = read(event, rate).points[0];
  const PointSource right = inline_source(rate +
                                          "longitude = 7.4\nlatitude = 46.1\ndepth = 9000\nstrike "
                                          "= 35\ndip = 50\nrake = 110\nmagnitude = 6")
                                .points[0];
  EXPECT_LT(norm(found.position - right.position), 1e-6);
  for (int c = 0; c < 6; ++c) EXPECT_NEAR(found.tensor[c], right.tensor[c], 1e9);
  EXPECT_TRUE(refuses(event, "add a moment_rate"));
  EXPECT_TRUE(refuses(texts::quakeml(""), "no moment tensor"));
}

TEST_F(Catalogues, OneOfManyEarthquakesIsChosenByName) {
  std::string later = texts::ndk;
  later.replace(later.find("2050A"), 5, "2050B").replace(later.find("12.0"), 4, "17.0");
  EXPECT_TRUE(refuses(texts::ndk + later, "C201903092050A, C201903092050B"));
  EXPECT_EQ(read(texts::ndk + later, "event = '2050B'").points.at(0).position.z, -17000);
  EXPECT_TRUE(refuses(texts::ndk, "0 earthquakes named", "event = '2050B'"));
}

TEST_F(Catalogues, DatesAreNeverDropped) {
  for (const char* title :
       {" PDEQ2023 10 31 23 59 60.00  46.2 7.4", "PDE 2023 10 31 23 59 59.9999 46.2",
        "PDE 23 11  1  0  0  0.00 46.2 7.4", "us7000 2023 11 1 0 0 0.0 46.2",
        "us7000abc1 23 11 01 00 00 00.00 46.2", "PDE 2023 11  1  0  0  0.00-46.2000 7.4",
        "PDEW 2023/11/01 00:00:00.0 46.2", "2023-11-01T00:00:00Z VALAIS: SION"}) {
    const Sources sources = read(texts::cmtsolution(title));
    ASSERT_TRUE(sources.event->time) << title;
    EXPECT_EQ(sources.event->time_text(), "2023-11-01T00:00:00.000Z") << title;
    EXPECT_TRUE(sources.warnings.empty()) << title;
  }
  for (const char* title : {"PDE 2023 13 11 10 12 9.0 46.2 7.4", "a test", ""})
    EXPECT_EQ(read(texts::cmtsolution(title)).warnings.size(), 1U) << title;
  const Sources dated = read(texts::param, "origin_time = 2015-04-25T06:11:26");
  EXPECT_EQ(dated.event->time_text(), "2015-04-25T06:11:26.000Z");
  EXPECT_TRUE(dated.warnings.empty());
}

TEST_F(Catalogues, AnyTimeFunctionIsCentredOnTheCentroid) {
  const auto t0 = [&](const std::string& shape) {
    return read(texts::cmtsolution(), "moment_rate = { kind = " + shape + " }").points[0].pulse.t0;
  };
  EXPECT_EQ(t0("'gaussian', sigma = 2"), 5.5);
  EXPECT_EQ(t0("'ricker', frequency = 2"), 5.5);
  EXPECT_EQ(t0("'brune', tau = 1"), 3.5);
  EXPECT_NEAR(t0("'sampled', interval = 1, values = [0, 2, 1, 0]"), 5.5 - 4.0 / 3, 1e-12);
  EXPECT_EQ(t0("'gaussian', sigma = 2, t0 = 1"), 6.5);
}

TEST_F(Catalogues, CartesianFilesAreMetresButDegreesNeverAre) {
  geography = "";
  const PointSource source = read(texts::cmtsolution("", "67000", "45")).points[0];
  EXPECT_EQ(norm(source.position - Vec3{45, 67000, -12000}), 0);
  EXPECT_NEAR(source.tensor[3], 1.05e18, 1e3);
  EXPECT_TRUE(refuses(texts::cmtsolution(), "need a map projection"));
  EXPECT_EQ(read(texts::cmtsolution(), "coordinates = 'metres'").points[0].position.x, 7.4);
}

TEST_F(Catalogues, ForcesHaveSpecfemsHistories) {
  geography = "";
  const PointSource source = read(texts::forcesolution(0)).points.at(0);
  EXPECT_LT(norm(source.force - Vec3{6e14, 0, -8e14}), 1);
  EXPECT_EQ(norm(source.position - Vec3{1000, 3000, -250}), 0);
  const double t = 0.1;
  const double decay = 0.5 / 1.628;
  const double a = std::pow(pi * 0.5 * t, 2);
  const double s = 4 * pi * t;
  for (const auto& [kind, right] :
       {std::pair{0, std::exp(-t * t / (decay * decay)) / (std::sqrt(pi) * decay)},
        {1, (1 - 2 * a) * std::exp(-a)},
        {2, (1 + std::erf(t / decay)) / 2},
        {4, 2 * std::sqrt(pi) * std::exp(-4 * pi * pi * t * t)},
        {5, 4 * pi * s * std::exp(-s)}}) {
    EXPECT_NEAR(value_at(read(texts::forcesolution(kind)), 2 + t), right, 1e-4) << kind;
  }
  EXPECT_NEAR(value_at(read(texts::forcesolution(2)), 1000), 1, 1e-5);
  const Sources smooth = read(texts::forcesolution(6));
  EXPECT_NEAR(smooth.pulses.area(smooth.points[0].pulse), 1, 1e-3);
  EXPECT_TRUE(refuses(texts::forcesolution(3), "add a time_function"));
}

TEST_F(Catalogues, AnSrfsSlipIsItsHeaders) {
  const std::string point = "7.4 46.2 5 0 30 1e10 2 0.1\n";
  const Sources sources = read("1.0\nPOINTS 3\n" + point + "90 220 3 0 0 0 0\n0 10 0\n" + point +
                               "90 0 3 0 0 0 0\n0 10 0\n" + point + "90 5 0 0 0 0 0\n");
  ASSERT_EQ(sources.points.size(), 1U);
  EXPECT_NEAR(sources.pulses.area(sources.points[0].pulse), 2.2, 1e-12);
  EXPECT_EQ(sources.warnings.size(), 1U);
}

TEST_F(Catalogues, SlipModelsGiveMomentsAndSlipRates) {
  // A thrust that strikes north and dips 30 degrees to the east.
  const Tensor unit = {-std::sqrt(0.75), 0, std::sqrt(0.75), 0, 0, 0.5};
  const Sources param = read(texts::param);
  const Sources usgs = read(texts::fsp("center", "RAKE TRUP RISE SF_MOMENT", "90 2 4 3.6e17"));
  for (const Sources* sources : {&param, &usgs}) {
    ASSERT_EQ(sources->points.size(), 1U);
    const PointSource& source = sources->points[0];
    for (int c = 0; c < 6; ++c)
      EXPECT_NEAR(source.tensor[c] / 3.6e17, c == 5 ? -unit[c] : unit[c], 1e-8);
    EXPECT_LT(norm(source.position - Vec3{0, 0, -5000}), 1e-6);
    EXPECT_NEAR(sources->pulses.area(source.pulse), 1, 1e-12);
    EXPECT_EQ(sources->pulses.onset(source.pulse), 2);
    EXPECT_EQ(sources->pulses.end(source.pulse), 6);
  }
  EXPECT_NEAR(value_at(param, 4), (1 + std::cos(pi / 3)) / 4, 1e-5);
  EXPECT_EQ(usgs.event->time_text(), "2019-03-09T20:50:46.000Z");

  const Sources srcmod = read(texts::fsp("top-center", "", ""));
  const PointSource& source = srcmod.points.at(0);
  EXPECT_LT(norm(source.position - Vec3{1000 * std::sqrt(0.75), 0, -5500}), 1e-3);
  EXPECT_NEAR(source.pulse.t0, std::hypot(std::sqrt(0.75), 5) / 2.5, 1e-6);
  EXPECT_NEAR(scalar_moment(moment_of_potency(source.tensor, {0, 0, 3e10})), 3.6e17, 1e6);
}

TEST_F(Catalogues, FilesThatAreCutOrForeignAreRefused) {
  for (const std::string& text : {texts::ndk, texts::quakeml(), texts::param,
                                  texts::forcesolution(0), texts::fsp("center", "", "")})
    EXPECT_TRUE(refuses(text.substr(0, text.rfind('\n', text.size() - 2)), "cut off")) << text;
  EXPECT_TRUE(refuses("DATA_TYPE BULLETIN IMS1.0:short\n", "obspy.read_events"));
}

TEST_F(Catalogues, TheLowPassHasButterworthsResponse) {
  const std::string impulse = texts::cmtsolution("", "46.2", "7.4", "0");
  const Sources both_ways = read(impulse, "low_pass = 2");
  const Sources causal =
      read(impulse, "low_pass = { frequency = 2, corners = 3, zero_phase = false }");
  EXPECT_NEAR(both_ways.pulses.area(both_ways.points[0].pulse), 1, 1e-12);
  EXPECT_NEAR(both_ways.pulses.top_frequency(both_ways.points[0].pulse), 2.89, 0.01);
  for (const double f : {0.5, 1.5, 2.0, 3.0, 6.0}) {
    const std::complex<double> delay = std::polar(1.0, -2 * pi * f * 5.5);
    const std::complex<double> s(0, f / 2);
    EXPECT_LT(std::abs(spectrum(both_ways, f) - delay / (1 + std::pow(f / 2, 8))), 2e-3) << f;
    EXPECT_LT(std::abs(spectrum(causal, f) - delay / ((s + 1.0) * (s * s + s + 1.0))), 8e-3) << f;
  }
  const Sources rough = read(texts::param);
  const Sources smooth = read(texts::param, "low_pass = 0.5");
  EXPECT_LT(std::abs(spectrum(smooth, 0.5) - spectrum(rough, 0.5) / 2.0), 5e-4);
}

}  // namespace
}  // namespace seiche::earth
