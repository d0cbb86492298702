// Changes of variable that make the posterior easier to explore. None of them changes it.

/**
 * Patient effects from coordinates that are close to standard normal after seeing the data.
 *
 * If a patient's scans amounted to one normal measurement of the effect, with the given estimate
 * and precision, its posterior would have the mean and SD computed here. Precision 0 gives the
 * non-centred form mu + omega * raw. A poor estimate costs time, never correctness.
 */
vector partly_centred_jacobian(vector raw, real mu, real omega, vector estimate,
                               vector precision) {
  vector[rows(raw)] pooling = inv(1 + rep_vector(square(omega), rows(raw)) .* precision);
  vector[rows(raw)] conditional_sd = omega * sqrt(pooling);
  jacobian += sum(log(conditional_sd));
  return estimate + pooling .* (mu - estimate) + conditional_sd .* raw;
}

/**
 * Close to x within about `reach` of zero, and logarithmic beyond. It keeps an estimate that
 * depends on exp(rate) from throwing an effect to infinity when a trial step overshoots.
 */
vector tempered(vector x, real reach) {
  return reach * asinh(x / reach);
}
