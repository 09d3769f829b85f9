#include "fastols/inference.hpp"

#include "bindings.hpp"
#include "fastols/linear_regression.hpp"

namespace fastols::python {
namespace {

using Factors = decltype(Restriction::factors);

py::dict toDict(const Summary& s) {
  using namespace py::literals;
  return py::dict("why_no_errors"_a = s.whyNoErrors, "coef"_a = toArray(s.coef),
                  "stderr"_a = toArray(s.standardError), "t"_a = toArray(s.t),
                  "vif"_a = toArray(s.vif), "sigma"_a = s.sigma, "r2"_a = s.r2,
                  "adj_r2"_a = s.adjustedR2, "f"_a = s.f, "log_likelihood"_a = s.logLikelihood,
                  "aic"_a = s.aic, "bic"_a = s.bic, "df_model"_a = s.dfModel,
                  "df_resid"_a = s.dfResidual, "df_test"_a = s.dfTest, "n_clusters"_a = s.clusters,
                  "saturated_rows"_a = s.saturatedRows, "nested_levels"_a = s.nestedLevels,
                  "is_centred"_a = s.isCentred, "is_perfect"_a = s.isPerfect, "rss"_a = s.rss,
                  "within_r2"_a = s.withinR2, "first_stage_f"_a = s.firstStageF,
                  "n_obs"_a = s.observations, "_estimates"_a = s.estimates);
}

}  // namespace

void bindInference(py::module_& module) {
  py::native_enum<WhyNoErrors>(module, "WhyNoErrors", "enum.Enum")
      .value("given", WhyNoErrors::Given)
      .value("penalised", WhyNoErrors::Penalised)
      .value("minimum_norm", WhyNoErrors::MinimumNorm)
      .value("stopped_short", WhyNoErrors::StoppedShort)
      .value("no_degrees_of_freedom", WhyNoErrors::NoDegreesOfFreedom)
      .value("imprecise_variance", WhyNoErrors::ImpreciseVariance)
      .finalize();
  py::native_enum<Covariance>(module, "Covariance", "enum.Enum")
      .value("HC0", Covariance::HC0)
      .value("HC1", Covariance::HC1)
      .value("HC2", Covariance::HC2)
      .value("HC3", Covariance::HC3)
      .value("cluster", Covariance::Cluster)
      .value("HAC", Covariance::HAC)
      .finalize();

  py::class_<Estimability>(module, "Estimability")
      .def(py::init([](const LinearRegression& model) {
        const ReleaseFor release;
        return Estimability(model);
      }))
      .def("check", [](const Estimability& self, const PinnedTable& data) {
        py::array_t<bool> result(data.rows());
        bool* out = result.mutable_data();
        {
          const ReleaseFor release(data.work());
          self.check(data, out);
        }
        return result;
      });

  py::class_<Estimates>(module, "Estimates")
      .def(py::init([](py::handle coef, py::handle covariance, Index mostTested) {
        return Estimates(toVector<double>(coef), toVector<double>(covariance), mostTested);
      }))
      .def("covariance",
           [](const Estimates& self) {
             return toArray(released([&] { return self.covariance(); }));
           })
      .def("test", [](const Estimates& self, const std::vector<std::pair<Factors, double>>& pairs,
                      Index given) {
        std::vector<Restriction> restrictions;
        for (const auto& [factors, value] : pairs) restrictions.push_back({factors, value});
        const Test test = released([&] { return self.test(restrictions, given); });
        return std::tuple(test.f, test.df, test.estimate, test.standardError);
      });

  py::class_<Inference>(module, "Inference")
      .def(py::init([](const LinearRegression& model, Index target, bool counts) {
        const ReleaseFor release;
        return Inference(model, target, counts ? Weights::Counts : Weights::Precisions);
      }))
      .def("summary", [](const Inference& self) { return toDict(self.summary()); })
      .def("dependencies", [](const Inference& self) { return self.estimability().dependencies(); })
      .def("prediction_errors",
           [](const Inference& self, const PinnedTable& data, bool newObservation) {
             py::array_t<double> result(data.rows());
             double* out = result.mutable_data();
             {
               const ReleaseFor release(data.work());
               self.predictionErrors(data, newObservation, out);
             }
             return result;
           });

  module.attr("NO_TIME") = Sandwich::kNoTime;
  py::class_<Sandwich>(module, "Sandwich")
      .def(py::init<Inference, Covariance, Index>())
      .def("add",
           [](Sandwich& self, const PinnedTable& data) {
             const ReleaseFor release(data.work());
             self.add(data);
           })
      .def("add_clustered",
           [](Sandwich& self, const PinnedTable& data, const py::list& ways) {
             const std::vector<Column> codes = columnsIn(ways);
             const ReleaseFor release(data.work());
             self.addClusteredBy(data, codes);
           })
      .def("add_series",
           [](Sandwich& self, const PinnedTable& data, py::handle time, py::handle unit) {
             const auto periods = toVector<Index>(time), units = toVector<Index>(unit);
             const ReleaseFor release(data.work());
             self.addSeries(data, periods, units);
           })
      .def("summary",
           [](const Sandwich& self) { return toDict(released([&] { return self.summary(); })); });

  py::class_<Influence>(module, "Influence")
      .def(py::init<Inference>())
      .def("add",
           [](Influence& self, const PinnedTable& data) {
             const Influence::Rows rows = released([&] { return self.add(data); });
             return py::make_tuple(toArray(rows.fitted), toArray(rows.residual),
                                   toArray(rows.leverage), toArray(rows.studentized),
                                   toArray(rows.cooksDistance));
           })
      .def("check", &Influence::check);
}

}  // namespace fastols::python
