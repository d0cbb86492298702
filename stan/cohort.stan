// Hierarchical two-compartment model of a cohort, with constant or drifting rates.
functions {
  #include functions/dynamics.stan
  #include functions/reading.stan
  #include functions/centring.stan
}
data {
  int<lower=0, upper=1> drifting, heavy_tails, error_varies;

  // Scans, sorted by patient and time. A censored scan carries its limit.
  int<lower=1> N, M;
  array[M] int<lower=1, upper=N> patient;
  vector[M] log_reading;
  vector<lower=0>[M] rounding_variance;
  int<lower=0, upper=M> C;
  array[C] int<lower=1, upper=M> censored;
  array[M - C] int<lower=1, upper=M> measured;
  array[N] int<lower=1, upper=M> first_scan, last_scan;

  // Rates hold over steps, listed in the order that drift() needs.
  int<lower=1> K, longest;
  array[longest] int<lower=1, upper=N> followed;
  array[K] int<lower=1, upper=N> step_patient;
  vector<lower=0>[K] since_update;

  // Knots are where steps begin and end: time 0, the scans, and points in long gaps.
  // Each names the step that led to it; a patient's first knot has a step of no length.
  int<lower=1> J;
  array[J] int<lower=1, upper=K> step;
  vector<lower=0>[J] dt, dt_treated;
  array[M] int<lower=1, upper=J> scan_knot;
  array[N] int<lower=1, upper=J> first_knot, zero_knot, last_knot;

  // Priors, one for each kind of patient effect.
  vector[5 + 2 * drifting] mu_location;
  vector<lower=0>[5 + 2 * drifting] mu_scale;
  vector<lower=0>[4 + 2 * drifting + error_varies] omega_scale;

  // Hints for the sampler. They change its speed and not the posterior.
  array[4] vector[N] estimate;
  array[3] vector<lower=0>[N] precision;
  array[3] vector<lower=0>[J] step_weight;
  vector[N] usual_hidden_growth;
  vector<lower=0>[M] scan_share;
  vector<lower=0>[N] effective_scans;
}
transformed data {
  int SHRINK = 1, GROWTH = 2, FRACTION = 3, BASELINE = 4, TIMESCALE = 5, DRIFT = 6;
  int ERROR = rows(mu_location);
  array[J] int knot_patient = step_patient[step];
  array[M] int scan_zero = zero_knot[patient];
  vector[K] has_past = append_row(zeros_vector(followed[1]), ones_vector(K - followed[1]));
}
parameters {
  vector<offset=mu_location, multiplier=mu_scale>[ERROR] mu;
  vector<lower=0>[rows(omega_scale)] omega_raw;
  vector[N] shrink_raw, growth_raw, fraction_raw, baseline_raw;
  vector[N * error_varies] error_raw;
  vector[N * drifting] timescale_raw, drift_raw;
  vector[K * drifting] shrink_shock, growth_shock;
}
transformed parameters {
  vector[rows(omega_scale)] omega = omega_scale .* omega_raw;
  vector[N] log_shrink, log_growth, logit_fraction, log_baseline;
  vector[N] shrink_shift = rep_vector(0, N), growth_shift = rep_vector(0, N), hidden_growth;
  vector[N] error_variance = rep_vector(exp(2 * mu[ERROR]), N);
  vector[M] log_size;
  if (error_varies) {
    error_variance = exp(2 * (mu[ERROR] + omega[ERROR] * error_raw));
  }
  {
    // 1. How far each log rate has drifted from the patient's mean.
    vector[J] shrink_drift = rep_vector(0, J), growth_drift = rep_vector(0, J);
    if (drifting) {
      vector[N] timescale = exp(mu[TIMESCALE] + omega[TIMESCALE] * timescale_raw);
      vector[N] drift_sd = exp(mu[DRIFT] + omega[DRIFT] * drift_raw);
      vector[K] phi = has_past .* exp(-since_update ./ timescale[step_patient]);
      vector[K] sigma = drift_sd[step_patient] .* sqrt(1 - square(phi));
      shrink_drift = drift(phi, sigma .* shrink_shock, followed)[step];
      growth_drift = drift(phi, sigma .* growth_shock, followed)[step];
      shrink_shift = sum_between(step_weight[SHRINK] .* shrink_drift, first_knot, last_knot);
      growth_shift = sum_between(step_weight[GROWTH] .* growth_drift, first_knot, last_knot);
    }

    // 2. The rates. Scans measure mean plus drift, so a mean's estimate allows for the drift.
    log_shrink = partly_centred_jacobian(shrink_raw, mu[SHRINK], omega[SHRINK],
                                         estimate[SHRINK] - shrink_shift, precision[SHRINK]);
    log_growth = partly_centred_jacobian(growth_raw, mu[GROWTH], omega[GROWTH],
                                         estimate[GROWTH] - growth_shift, precision[GROWTH]);
    vector[J] ks = exp(log_shrink[knot_patient] + shrink_drift);
    vector[J] kg = exp(log_growth[knot_patient] + growth_drift);

    // 3. The sensitive fraction. Scans measure the late resistant size, so faster growth
    // must go with fewer resistant cells at the start.
    hidden_growth = tempered(sum_between(step_weight[FRACTION] .* kg, first_knot, last_knot)
                             - usual_hidden_growth, 3);
    real room = 1 - inv(1 + square(2 * omega[FRACTION]));
    logit_fraction = room * hidden_growth
        + partly_centred_jacobian(fraction_raw, mu[FRACTION], omega[FRACTION],
                                  estimate[FRACTION] + (1 - room) * hidden_growth,
                                  precision[FRACTION]);

    // 4. The size at each scan, relative to the baseline.
    vector[M] grown = sum_between(kg .* dt, scan_zero, scan_knot);
    vector[M] selected = sum_between((ks + kg) .* dt_treated, scan_zero, scan_knot);
    vector[M] shape = log_relative_size(logit_fraction[patient], grown, selected);

    // 5. The baseline. Given the shape, its estimate is the patient's mean residual.
    vector[M] share = scan_share .* (log_reading - shape);
    vector[N] level = share[first_scan] + sum_between(share, first_scan, last_scan);
    log_baseline = partly_centred_jacobian(
        baseline_raw, mu[BASELINE], omega[BASELINE],
        estimate[BASELINE] + tempered(level - estimate[BASELINE], 2),
        effective_scans ./ (error_variance + rounding_variance[first_scan]));
    log_size = log_baseline[patient] + shape;
  }
}
model {
  // The population
  mu ~ normal(mu_location, mu_scale);
  omega_raw ~ std_normal();

  // Patients
  log_shrink ~ normal(mu[SHRINK], omega[SHRINK]);
  log_growth ~ normal(mu[GROWTH], omega[GROWTH]);
  logit_fraction ~ normal(mu[FRACTION], omega[FRACTION]);
  log_baseline ~ normal(mu[BASELINE], omega[BASELINE]);
  timescale_raw ~ std_normal();
  drift_raw ~ std_normal();
  error_raw ~ std_normal();

  // Steps
  shrink_shock ~ std_normal();
  growth_shock ~ std_normal();

  // Scans
  target += log_likelihood(log_reading - log_size, error_variance[patient] + rounding_variance,
                           measured, censored, heavy_tails);
}
