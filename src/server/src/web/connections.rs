//! Keeps one person or address from using up the connections that everybody shares.
//!
//! A fixed limit for an address would shut out a class behind one router. So anybody may open
//! connections while there is room, and once there is none, a new one takes the place of an old one.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tribunal_base::lock;

/// A connection is not closed before it has had this long to send a request and be answered.
const GRACE: Duration = Duration::from_millis(250);
const RECHECK: Duration = Duration::from_millis(10);

/// Whom a connection or a request is counted against: an address, until it shows who it is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    Address(IpAddr),
    Person(i64),
}

pub(crate) struct Connections {
    most: usize,
    places: Arc<Semaphore>,
    open: Mutex<HashMap<u64, Arc<Connection>>>,
}

pub(crate) struct Connection {
    pub peer: IpAddr,
    /// Notified when it is to make room for another.
    pub evicted: Notify,
    last_use: Mutex<Use>,
}

#[derive(Clone)]
struct Use {
    holder: Holder,
    since: Instant,
    request: Weak<InProgress>,
}

/// A connection is busy for as long as anything holds this.
pub(crate) struct InProgress(pub Arc<Connection>);

/// A connection's place, which is given up when this is dropped.
pub(crate) struct Place {
    pub connection: Arc<Connection>,
    connections: Arc<Connections>,
    number: u64,
    _permit: OwnedSemaphorePermit,
}

impl Holder {
    /// One household or server has a whole /64 of IPv6.
    pub fn address(address: IpAddr) -> Self {
        Self::Address(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address @ IpAddr::V4(_) => address,
        })
    }
}

impl Connections {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self { most, places: Arc::new(Semaphore::new(most)), open: Mutex::default() })
    }

    /// `number` must differ for each connection.
    pub(crate) async fn admit(self: &Arc<Self>, number: u64, peer: IpAddr) -> Place {
        let _permit = loop {
            if self.places.available_permits() == 0 {
                self.evict_one();
            }
            let freed = tokio::time::timeout(RECHECK, self.places.clone().acquire_owned());
            if let Ok(Ok(permit)) = freed.await {
                break permit;
            }
        };

        let last_use =
            Use { holder: Holder::address(peer), since: Instant::now(), request: Weak::new() };
        let connection =
            Arc::new(Connection { peer, evicted: Notify::new(), last_use: last_use.into() });
        lock(&self.open).insert(number, connection.clone());
        Place { connection, connections: self.clone(), number, _permit }
    }

    /// Closes one of whoever holds over half of them. Otherwise it closes an idle one, and failing
    /// that, the oldest of whoever holds the most.
    fn evict_one(&self) {
        let open = lock(&self.open);
        let uses: Vec<_> = open.values().map(|it| (it, lock(&it.last_use).clone())).collect();
        let mut counts: HashMap<Holder, usize> = HashMap::new();
        uses.iter().for_each(|(_, last)| *counts.entry(last.holder).or_default() += 1);

        let now = Instant::now();
        let chosen = uses.iter().max_by_key(|(_, last)| {
            let (count, age) = (counts[&last.holder], now - last.since);
            (count > self.most / 2, last.request.strong_count() == 0 && age >= GRACE, count, age)
        });
        if let Some((connection, _)) = chosen.filter(|(_, last)| now - last.since >= GRACE) {
            connection.evicted.notify_one();
        }
    }
}

impl Connection {
    pub(crate) fn begin_request(self: &Arc<Self>, from: IpAddr) -> Arc<InProgress> {
        let request = Arc::new(InProgress(self.clone()));
        *lock(&self.last_use) = Use {
            holder: Holder::address(from),
            since: Instant::now(),
            request: Arc::downgrade(&request),
        };
        request
    }

    pub(crate) fn count_against(&self, holder: Holder) {
        lock(&self.last_use).holder = holder;
    }
}

impl Drop for InProgress {
    /// The answer may still be on its way out.
    fn drop(&mut self) {
        lock(&self.0.last_use).since = Instant::now();
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        lock(&self.connections.open).remove(&self.number);
    }
}
