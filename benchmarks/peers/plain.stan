// The state-space post's method in its plain form, as the yardstick for speed: scalar loops,
// Euler steps with clamps, non-centred effects, half-Cauchy priors and every state saved.
data {
  int<lower=1> patients, visits;
  real<lower=0> dt;
  array[patients, visits] real log_ratio; // to the patient's first reading
}
parameters {
  // In order: log shrink rate, log growth rate, persistence, log innovation SD, logit fraction.
  vector[5] mu;
  vector<lower=0>[5] omega;
  real<lower=0> error_variance;
  array[5] vector[patients] score;
  array[2] matrix[patients, visits] shock;
}
transformed parameters {
  array[5] vector[patients] effect;
  array[2] matrix[patients, visits] log_rate, rate;
  matrix[patients, visits] sensitive, resistant, total, log_total;
  for (e in 1:5) {
    effect[e] = mu[e] + omega[e] * score[e];
  }
  for (i in 1:patients) {
    real persistence = 2 * inv_logit(effect[3, i]) - 1;
    real innovation_sd = exp(effect[4, i]);
    for (r in 1:2) {
      log_rate[r, i, 1] = effect[r, i] + innovation_sd * shock[r, i, 1];
      for (k in 2:visits) {
        log_rate[r, i, k] = effect[r, i] + persistence * (log_rate[r, i, k - 1] - effect[r, i])
                            + innovation_sd * shock[r, i, k];
      }
      rate[r, i] = exp(log_rate[r, i]);
    }
    sensitive[i, 1] = inv_logit(effect[5, i]);
    resistant[i, 1] = 1 - sensitive[i, 1];
    for (k in 1:visits) {
      if (k > 1) {
        sensitive[i, k] = fmax(sensitive[i, k - 1] * (1 - rate[1, i, k - 1] * dt), 1e-10);
        resistant[i, k] = fmax(resistant[i, k - 1] * (1 + rate[2, i, k - 1] * dt), 1e-10);
      }
      total[i, k] = fmin(sensitive[i, k] + resistant[i, k], 1e10);
      log_total[i, k] = log(total[i, k]);
    }
  }
}
model {
  mu ~ normal([log(0.3), log(0.05), 0.85, -1.9, 2.2], 0.5);
  omega ~ cauchy(0, [0.2, 0.1, 0.2, 0.2, 0.3]);
  error_variance ~ cauchy(0, 0.05);
  for (e in 1:5) {
    score[e] ~ std_normal();
  }
  for (r in 1:2) {
    to_vector(shock[r]) ~ std_normal();
  }
  for (i in 1:patients) {
    for (k in 1:visits) {
      log_ratio[i, k] ~ normal(log_total[i, k], sqrt(error_variance));
    }
  }
}
generated quantities {
  matrix[patients, visits] log_predicted, predicted;
  for (i in 1:patients) {
    for (k in 1:visits) {
      log_predicted[i, k] = normal_rng(log_total[i, k], sqrt(error_variance));
      predicted[i, k] = exp(log_predicted[i, k]);
    }
  }
}
