/**
 * Log probability of a set of readings, up to a constant.
 *
 * @param residual Log reading, or log limit where censored, minus log true size
 * @param variance Squared scale of each reading's error
 * @param measured, censored Positions of the two kinds of scan
 * @param heavy_tails 0 for normal error, 1 for Student-t error with four degrees of freedom
 */
real log_likelihood(vector residual, vector variance, data array[] int measured,
                    data array[] int censored, int heavy_tails) {
  vector[rows(residual)] scale = sqrt(variance);
  vector[rows(residual)] z = residual ./ scale;
  real total = -sum(log(scale[measured]));
  if (heavy_tails) {
    // Closed forms: Stan's general Student-t functions are several times slower.
    vector[size(censored)] p = inv_logit(2 * asinh(z[censored] / 2));
    total += -2.5 * sum(log(4 + square(z[measured]))) + sum(log(square(p) .* (3 - 2 * p)));
  } else {
    // A censored reading lies below its limit, which is the lower tail.
    total += -0.5 * dot_self(z[measured]) + std_normal_lcdf(z[censored]);
  }
  return total;
}
