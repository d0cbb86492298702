// Two compartments with constant rates, for one patient's scans on treatment.
data {
  int<lower=1> M;
  vector<lower=0>[M] time;
  vector<lower=0>[M] reading;

  // Treated as known, which leaves three unknowns: few enough to check on a grid.
  real<lower=0> baseline;
  real<lower=0> error_sd;

  // Normal priors for log ks, log kg and logit f0, in that order.
  vector[3] prior_mean;
  vector<lower=0>[3] prior_sd;
}
parameters {
  real log_ks;
  real log_kg;
  real logit_f0;
}
transformed parameters {
  // log(S + R), computed from log S and log R so that neither can overflow.
  vector[M] log_size = log(baseline)
                       + log_sum_exp(log_inv_logit(logit_f0) - exp(log_ks) * time,
                                     log1m_inv_logit(logit_f0) + exp(log_kg) * time);
}
model {
  log_ks ~ normal(prior_mean[1], prior_sd[1]);
  log_kg ~ normal(prior_mean[2], prior_sd[2]);
  logit_f0 ~ normal(prior_mean[3], prior_sd[3]);
  reading ~ lognormal(log_size, error_sd);
}
generated quantities {
  array[M] real predicted = lognormal_rng(log_size, error_sd);
}
