//! An application master's heartbeat.

use smallvec::SmallVec;

use super::ResourceManager;
use super::applications::Master;
use crate::engine::Time;
use crate::terms::{AppId, Exit, QueueId, Resource};
use crate::yarn::scheduler::{Change, Rejection};
use crate::yarn::{AllocateError, AllocateRequest, AllocateResponse, Ask, RmEvent};

impl ResourceManager {
    /// Books a master's asks, releases and blacklist, and overwrites `response` with all that happened since its last
    /// call. After an error nothing has been booked. Models `ApplicationMasterService`.
    pub fn allocate(
        &mut self,
        now: Time,
        app: AppId,
        request: &AllocateRequest,
        response: &mut AllocateResponse,
        out: &mut Vec<RmEvent>,
    ) -> Result<(), AllocateError> {
        response.allocated.clear();
        response.completed.clear();
        response.unusable_nodes.clear();
        match self.apps.get_mut(app).map(|application| &mut application.master) {
            Some(Master::Running) => {}
            Some(master @ Master::OutOfSync) => {
                *master = Master::Running;
                return Err(AllocateError::Resync);
            }
            _ => return Err(AllocateError::NotRunning),
        }
        if !(request.asks.is_empty() && request.releases.is_empty()) {
            self.step(now, out, |rm| rm.book(app, request)).map_err(AllocateError::InvalidAsk)?;
        }
        // A master that has released its own container is gone by now.
        let application = self.apps.get_mut(app).filter(|known| known.master == Master::Running);
        let application = application.ok_or(AllocateError::NotRunning)?;
        self.cluster.now = now;
        self.cluster.collect(app, request, &mut response.allocated);
        response.completed.append(&mut application.completed);
        if application.departures_read < self.departures.len() {
            let departed = &self.departures[application.departures_read..];
            response.unusable_nodes.extend(departed);
            application.departures_read = self.departures.len();
        }
        response.headroom = self.policy.headroom(app, &self.cluster);
        response.cluster_nodes = self.cluster.node_count();
        Ok(())
    }

    fn book(&mut self, app: AppId, request: &AllocateRequest) -> Result<(), Rejection> {
        let sizes = self.rounded_sizes(&request.asks, self.cluster.app(app).queue)?;
        for &id in request.releases.iter().filter(|id| id.app == app) {
            if let Some(node) = self.cluster.container(id).map(|container| container.node) {
                self.end_container(node, id, Exit::Released);
            }
        }
        if !sizes.is_empty() {
            let opened = self.cluster.set_asks(app, &request.asks, &sizes);
            self.notify(Change::Asks { app, opened });
        }
        Ok(())
    }

    /// The size of the containers at each priority: that of its last ask, rounded.
    fn rounded_sizes(&self, asks: &[Ask], queue: QueueId) -> Result<SmallVec<[(i32, Resource); 4]>, Rejection> {
        let mut sizes = SmallVec::<[(i32, Resource); 4]>::new();
        for alike in asks.chunk_by(|a, b| a.priority == b.priority && a.size == b.size) {
            let Ask { priority, size, .. } = alike[0];
            self.cluster.check_size(size, queue)?;
            sizes.retain(|known| known.0 != priority);
            sizes.push((priority, self.policy.round(size, queue, &self.cluster)?));
        }
        Ok(sizes)
    }
}
