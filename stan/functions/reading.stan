/**
 * Log probability of a set of readings, up to a constant.
 *
 * @param z For each measured scan, (log reading - log true size) / scale
 * @param scale The scale of each measured scan's error
 * @param z_limit For each censored scan, (log limit - log true size) / scale
 * @param heavy_tails 0 for normal error, 1 for Student-t error with four degrees of freedom
 */
real log_likelihood(vector z, vector scale, vector z_limit, int heavy_tails) {
  real total = -sum(log(scale));
  if (heavy_tails) {
    // Closed forms: Stan's general Student-t functions are much slower.
    vector[rows(z_limit)] p = inv_logit(2 * asinh(z_limit / 2));
    total += -2.5 * sum(log(4 + square(z))) + sum(log(square(p) .* (3 - 2 * p)));
  } else {
    // A censored reading lies below its limit, which is the lower tail.
    total += -0.5 * dot_self(z) + std_normal_lcdf(z_limit);
  }
  return total;
}
