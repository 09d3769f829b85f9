// A fit, a prediction and standard errors from C++.
#include <fastols/inference.hpp>
#include <fastols/linear_regression.hpp>
#include <iostream>

int main() {
  const Eigen::MatrixXd X{{50, 30}, {65, 12}, {80, 40}, {95, 5}, {110, 22}, {140, 8}};  // m², age
  const Eigen::VectorXd y{{152, 224, 218, 331, 339, 457}};                              // price

  fastols::LinearRegression model;
  model.fit(X, y);
  const fastols::Theta theta = model.getParams();
  std::cout << "b = " << theta.b << ", W = " << theta.W.transpose() << '\n'
            << "R2 = " << model.score(model.predict(X), y) << '\n'
            << "standard error of W[0] = " << fastols::Inference(model).summary().standardError[1]
            << '\n';
}
