/**
 * Log of the total size relative to its value when treatment began.
 *
 * The total is f0 exp(-killed) + (1 - f0) exp(grown). Factoring out the resistant cells leaves
 * an exponential that can only shrink, so fast rates do not overflow.
 *
 * @param logit_fraction Log odds that a cell is sensitive at time 0
 * @param grown Integral of kg from time 0; negative before treatment
 * @param selected Integral of ks + kg under treatment: the fall in those log odds
 */
vector log_relative_size(vector logit_fraction, vector grown, vector selected) {
  return grown + log((1 + exp(logit_fraction - selected)) ./ (1 + exp(logit_fraction)));
}

/**
 * Deviations of log rates from their means: one AR(1) series for each patient.
 *
 * All vectors hold every patient's first step, then every second step, and so on, with the
 * longest-followed patients first. Each round of the loop then moves all patients at once.
 *
 * @param persistence Correlation with the same patient's previous step
 * @param innovation What is new at each step
 * @param followed Number of patients who have a first, second, ... step
 */
vector drift(vector persistence, vector innovation, data array[] int followed) {
  vector[rows(innovation)] deviation = innovation;
  int before = 0;
  for (k in 2:size(followed)) {
    int now = before + followed[k - 1];
    int n = followed[k];
    deviation[now + 1:now + n] = innovation[now + 1:now + n]
        + persistence[now + 1:now + n] .* deviation[before + 1:before + n];
    before = now;
  }
  return deviation;
}

/**
 * Sums of x over the elements after start[i], up to and including end[i]. Where end[i] comes
 * first the sum is negative, like an integral taken backwards.
 */
vector sum_between(vector x, data array[] int start, data array[] int end) {
  vector[rows(x)] running = cumulative_sum(x);
  return running[end] - running[start];
}
