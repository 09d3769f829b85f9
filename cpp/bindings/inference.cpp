#include "fastols/inference.hpp"

#include "bindings.hpp"
#include "fastols/linear_regression.hpp"

namespace fastols::python {
namespace {

py::dict toDict(const Summary& s) {
  using namespace py::literals;
  return py::dict("why_no_errors"_a = s.whyNoErrors, "coef"_a = toArray(s.coef),
                  "stderr"_a = toArray(s.standardError), "t"_a = toArray(s.t),
                  "vif"_a = toArray(s.vif), "sigma"_a = s.sigma, "r2"_a = s.r2,
                  "adj_r2"_a = s.adjustedR2, "f"_a = s.f, "log_likelihood"_a = s.logLikelihood,
                  "aic"_a = s.aic, "bic"_a = s.bic, "df_model"_a = s.dfModel,
                  "df_resid"_a = s.dfResidual, "df_test"_a = s.dfTest, "n_clusters"_a = s.clusters,
                  "saturated_rows"_a = s.saturatedRows, "is_centred"_a = s.isCentred,
                  "is_perfect"_a = s.isPerfect);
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

  py::class_<Inference>(module, "Inference")
      .def(py::init([](const LinearRegression& model, Index target) {
        const ReleaseFor release;
        return Inference(model, target);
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

  py::class_<Sandwich>(module, "Sandwich")
      .def(py::init(
          [](const Inference& inference, Covariance kind) { return Sandwich(inference, kind); }))
      .def("add",
           [](Sandwich& self, const PinnedTable& data, py::handle groups) {
             const auto codes = groups.is_none() ? std::vector<Index>() : toVector<Index>(groups);
             const ReleaseFor release(data.work());
             self.add(data, codes);
           })
      .def("summary", [](const Sandwich& self) {
        return toDict([&] {
          const ReleaseFor release;
          return self.summary();
        }());
      });
}

}  // namespace fastols::python
