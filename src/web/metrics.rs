//! For a monitor: whether the server is up, and its figures in Prometheus's text format.

use axum::extract::State;
use axum::response::IntoResponse;

use super::request::Caller;
use super::{App, Lane};
use crate::service::{Answer, Service};

pub async fn health(State(app): State<App>) -> Answer<&'static str> {
    app.call(Lane::Reading, Service::ping).await.map(|()| "ok\n")
}

pub async fn metrics(caller: Caller) -> Answer<impl IntoResponse> {
    let health = caller.call(Lane::Bulk, Service::health).await?;
    let plain = |value: usize| vec![(String::new(), value as f64)];
    let verdicts =
        health.verdicts.iter().map(|(it, count)| (format!("{{verdict=\"{it}\"}}"), *count as f64));

    let mut text = String::new();
    for (name, help, samples) in [
        ("queue_waiting", "Submissions and runs that have not started.", plain(health.waiting)),
        ("queue_running", "Submissions and runs in progress.", plain(health.running)),
        ("slots", "How many programs may run at once.", plain(health.slots)),
        ("submissions", "Graded submissions, by their latest verdict.", verdicts.collect()),
        (
            "outdated_submissions",
            "Those graded on an earlier version of their problem.",
            plain(health.outdated.values().sum::<i64>() as usize),
        ),
        ("file_faults", "Faults in the problems and assignments.", plain(health.faults.len())),
    ] {
        text += &format!("# HELP tribunal_{name} {help}\n# TYPE tribunal_{name} gauge\n");
        text.extend(
            samples.iter().map(|(labels, value)| format!("tribunal_{name}{labels} {value}\n")),
        );
    }
    Ok(([("content-type", "text/plain; version=0.0.4; charset=utf-8")], text))
}
