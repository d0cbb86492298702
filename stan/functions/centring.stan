// Changes of variable that make the posterior easier to explore. None of them changes it.

/**
 * The pull that turns a draw from the prior into a draw from roughly the posterior.
 *
 * Suppose that a patient's scans amount to one normal measurement of some quantity. Adding
 * variance * pull to a prior draw of it gives the posterior's mean and SD, so the sampler's own
 * coordinates stay close to standard normal. Anything else that the quantity depends on moves by
 * its covariance with the quantity, times the pull. Precision 0 gives no pull: the non-centred
 * form. A poor estimate costs time, never correctness.
 *
 * @param draw The prior draw, less the prior mean
 * @param variance Its prior variance
 * @param estimate The measurement, less the prior mean
 * @param precision One over the measurement's variance
 */
vector pull_jacobian(vector draw, vector variance, vector estimate, vector precision) {
  vector[rows(draw)] narrowing = inv_sqrt(1 + variance .* precision);
  jacobian += sum(log(narrowing));
  return precision .* square(narrowing) .* (estimate - draw ./ (1 + narrowing));
}

/** Standard scores of an effect with SD omega, when it alone makes up what is measured. */
vector partly_centred_jacobian(vector raw, real omega, vector estimate, vector precision) {
  vector[rows(raw)] variance = rep_vector(square(omega), rows(raw));
  vector[rows(raw)] draw = omega * raw;
  return raw + omega * pull_jacobian(draw, variance, estimate, precision);
}

/**
 * Close to x within about `reach` of zero, and logarithmic beyond. It keeps an estimate that
 * depends on exp(rate) from throwing an effect to infinity when a trial step overshoots.
 */
vector tempered(vector x, real reach) {
  return reach * asinh(x / reach);
}
