//! A YARN application that is not MapReduce: its master runs one command in each of twenty containers.
//!
//!     cargo run --example distributed_shell

use yarnlab::engine::Time;
use yarnlab::sim::{Application, Options, World, YarnClient};
use yarnlab::terms::{Exit, Resource};
use yarnlab::yarn::{AllocateResponse, ApplicationMaster, Ask, Launch, MasterContext, Place, Registration};

const COMMANDS: u32 = 20;

#[derive(Default)]
struct Shell {
    running: u32,
    done: u32,
}

impl Shell {
    /// A count replaces the last one, so this says how many containers are still needed.
    fn ask(&self, cx: &mut MasterContext) {
        let count = COMMANDS - self.done - self.running;
        cx.request.asks.push(Ask {
            priority: 1,
            place: Place::Anywhere,
            size: Resource::new(4096, 1),
            count,
            relax: true,
        });
    }
}

impl ApplicationMaster for Shell {
    fn on_registered(&mut self, cx: &mut MasterContext, _: Registration) {
        self.ask(cx);
    }

    fn on_allocate(&mut self, cx: &mut MasterContext, response: &AllocateResponse) {
        for &(_, exit) in response.completed.iter().filter(|(_, exit)| *exit != Exit::Released) {
            self.running -= 1;
            self.done += u32::from(exit == Exit::Succeeded);
        }
        for &container in &response.allocated {
            if self.done + self.running == COMMANDS {
                cx.request.releases.push(container.id);
            } else {
                println!("{:>8}  starting {} on {}", cx.now, container.id, container.node);
                cx.start_container(container, Launch::Work(Time::from_secs(30)));
                self.running += 1;
            }
        }
        self.ask(cx);
        if self.done == COMMANDS {
            cx.finish(true, Time::ZERO);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new(&yarnlab::textbook(), Options::default())?;
    let mut client = YarnClient::new(&mut world);
    let app = client.submit_application(Application::new(Shell::default))?;
    let state = client.wait_for_completion(app).map(|report| report.state).ok_or("the application is unknown")?;
    println!("{:>8}  {app} is {state}", world.now());
    Ok(())
}
