//! For a monitor: whether the server is up, and its figures in Prometheus's text format.

use axum::Extension;
use axum::extract::State;
use axum::response::IntoResponse;
use serde_json::json;
use tribunal_base::text;
use tribunal_engine::{Fleet, Presence};

use super::request::{Caller, Origin};
use super::{App, Lane};
use crate::service::{Answer, Health, Service};

pub async fn health(
    State(app): State<App>,
    Extension(origin): Extension<Origin>,
) -> Answer<&'static str> {
    app.call(Lane::Reading, origin.holder(), Service::ping).await.map(|()| "ok\n")
}

/// A name, what it means, and its values, each with its labels.
type Gauge = (&'static str, &'static str, Vec<(String, f64)>);

fn plain(value: usize) -> Vec<(String, f64)> {
    vec![(String::new(), value as f64)]
}

fn of_server(health: &Health) -> Vec<Gauge> {
    let verdicts =
        health.verdicts.iter().map(|(it, count)| (format!("{{verdict=\"{it}\"}}"), *count as f64));
    let outdated = health.outdated.values().sum::<i64>() as usize;
    vec![
        ("queue_waiting", "Submissions and runs that have not started.", plain(health.waiting)),
        ("queue_running", "Submissions and runs in progress.", plain(health.running)),
        ("slots", "How many programs may run at once.", plain(health.slots)),
        ("submissions", "Graded submissions, by their latest verdict.", verdicts.collect()),
        (
            "outdated_submissions",
            "Those graded on an earlier version of their problem.",
            plain(outdated),
        ),
        ("file_faults", "Faults in the problems and assignments.", plain(health.faults.len())),
    ]
}

fn of_fleet(fleet: &Fleet) -> Vec<Gauge> {
    // A name has no control characters, so JSON escapes it as Prometheus does.
    let labels =
        |it: &Presence| format!("{{worker={},id={}}}", json!(it.name), json!(text::line(&it.id)));
    let each = |value: fn(&Presence) -> f64| {
        fleet.workers.iter().map(|it| (labels(it), value(it))).collect()
    };
    vec![
        ("workers", "Workers that are connected.", plain(fleet.workers.len())),
        ("worker_slots", "How many jobs each takes at once.", each(|it| it.slots as f64)),
        ("worker_busy", "How many it has.", each(|it| it.busy as f64)),
        ("worker_speed", "Its measured speed.", each(|it| it.speed)),
        (
            "worker_speed_ratio",
            "Of the fastest to the slowest.",
            vec![(String::new(), fleet.speed_ratio())],
        ),
        (
            "worker_speeds_differ",
            "1 if that may change a verdict.",
            plain(fleet.unevenness().iter().len()),
        ),
        (
            "queue_obstacles",
            "Reasons for which no worker can take a job.",
            plain(fleet.obstacles.len()),
        ),
    ]
}

pub(crate) async fn metrics(caller: Caller) -> Answer<impl IntoResponse> {
    let health = caller.call(Lane::Bulk, Service::health).await?;

    let mut text = String::new();
    for (name, help, samples) in
        of_server(&health).into_iter().chain(health.fleet.iter().flat_map(of_fleet))
    {
        text += &format!("# HELP tribunal_{name} {help}\n# TYPE tribunal_{name} gauge\n");
        text.extend(
            samples.iter().map(|(labels, value)| format!("tribunal_{name}{labels} {value}\n")),
        );
    }
    Ok(([("content-type", "text/plain; version=0.0.4; charset=utf-8")], text))
}
