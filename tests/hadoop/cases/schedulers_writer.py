"""Writes random scheduler scripts of the seven basic tiers."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")

STEPS = 350
USERS = ("alice", "bob", "carol")
CAPACITY = "yarn.scheduler.capacity."
MONITOR = "yarn.resourcemanager.monitor.capacity.preemption."
FAIR = "yarn.scheduler.fair."
DOMINANT = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
STRICT_PRIORITY = 5


@dataclass
class App:
    """One size for each priority, as an AM must keep to, and the places that its last asks named."""

    name: str
    sizes: dict[int, str]
    places: dict[int, list[str]] = field(default_factory=dict)
    blacklisted: str | None = None


class Writer:
    """Writes one random script. It never learns what the scheduler decides."""

    def __init__(self, tier: str, seed: str) -> None:
        self.rng = random.Random(seed)
        self.scheduler, _, level = tier.partition("-")
        self.basic = level == "basic"
        self.limits = level == "limits"
        self.preemption = level == "preemption"
        self.lines = [f"# Generated: {seed}", f"scheduler {self.scheduler}"]
        self.leaves: list[str] = []
        self.racks: dict[str, str] = {}
        self.healthy: list[str] = []
        self.unhealthy: list[str] = []
        self.apps: list[App] = []
        self.submitted = 0
        self.rack_count = self.rng.randint(1, 3)

    def script(self) -> str:
        if not self.basic:
            self.maybe_put(0.3, "yarn.scheduler.minimum-allocation-mb", 256, 512)
        if self.scheduler == "capacity":
            self.configure_capacity()
        elif self.scheduler == "fair":
            self.configure_fair()
        else:
            self.leaves = ["default"]
        for _ in range(self.rng.randint(4, 9)):
            self.add_node()
        end = len(self.lines) + STEPS
        while len(self.lines) < end:
            self.tick()
        return "\n".join(self.lines) + "\n"

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, *options: T) -> T:
        return self.rng.choice(options)

    def put(self, key: str, *values: object) -> None:
        self.lines.append(f"set {key} {self.pick(*values)}")

    def maybe_put(self, probability: float, key: str, *values: object) -> None:
        if self.chance(probability):
            self.put(key, *values)

    def children(self, path: str) -> list[str]:
        if path == "root":
            # Capacity preemption breaks a tie among three siblings by identity hash.
            pairs = self.scheduler == "capacity" and self.preemption
            return list("abcd"[: self.pick(2, 2, 2, 3) if pairs else self.rng.randint(2, 4)])
        if path.count(".") == 1 and not self.basic and self.chance(0.4):
            return [path[-1] + digit for digit in "12"]
        return []

    def configure_capacity(self) -> None:
        self.capacity_queue("root", 100)
        if self.basic:
            return
        self.maybe_put(0.4, CAPACITY + "resource-calculator", DOMINANT)
        self.maybe_put(0.5, CAPACITY + "per-node-heartbeat.maximum-offswitch-assignments", 2, 4)
        self.put(CAPACITY + "maximum-am-resource-percent", 0.1, 0.3, 0.5)
        if self.limits:
            self.put("yarn.cluster.max-application-priority", 0, 3, 10)
            self.maybe_put(0.7, CAPACITY + "node-locality-delay", -1, 1, 3)
            self.maybe_put(0.4, CAPACITY + "rack-locality-additional-delay", 0, 2)
            self.maybe_put(0.2, CAPACITY + "rack-locality-full-reset", "false")
            self.maybe_put(0.2, CAPACITY + "per-node-heartbeat.maximum-container-assignments", 1, 2)
            self.maybe_put(0.2, CAPACITY + "reservations-continue-look-all-nodes", "false")
        if self.preemption:
            self.put("yarn.resourcemanager.scheduler.monitor.enable", "true")
            self.put(MONITOR + "max_wait_before_kill", 1000, 2000, 3000)
            self.maybe_put(0.7, MONITOR + "monitoring_interval", 1000, 2000)
            self.maybe_put(0.7, MONITOR + "total_preemption_per_round", 0.25, 0.5, 1)
            self.maybe_put(0.7, MONITOR + "natural_termination_factor", 0.5, 1)
            self.maybe_put(0.3, MONITOR + "max_ignored_over_capacity", 0, 0.3)

    def capacity_queue(self, path: str, percent: int) -> None:
        key = f"{CAPACITY}{path}."
        if path != "root":
            self.put(key + "capacity", percent)
            if not self.basic:
                self.maybe_put(0.5 if self.limits else 0.15, key + "maximum-capacity", min(100, percent + 20))
        if children := self.children(path):
            self.put(key + "queues", ",".join(children))
            cuts = [0, *sorted(self.rng.sample(range(10, 100, 10), len(children) - 1)), 100]
            for child, (low, high) in zip(children, pairwise(cuts), strict=True):
                self.capacity_queue(f"{path}.{child}", high - low)
            return
        self.leaves.append(path.rpartition(".")[2])
        if self.limits:
            self.maybe_put(0.8, key + "user-limit-factor", 0.5, 1.5, 2, 10, 10)
            self.maybe_put(0.5, key + "minimum-user-limit-percent", 25, 50)
            self.maybe_put(0.4, key + "ordering-policy", "fair")
            self.maybe_put(0.3, key + "maximum-am-resource-percent", 0.2, 0.8)
            self.maybe_put(0.1, key + "maximum-applications", 2, 3)
            self.maybe_put(0.1, key + "maximum-allocation-mb", 3072)
        else:
            self.maybe_put(1 if self.preemption else 0.6, key + "user-limit-factor", 10)
        if self.preemption:
            self.maybe_put(0.1, key + "disable_preemption", "true")

    def configure_fair(self) -> None:
        policy = "fair" if self.basic else self.pick("fair", "drf")
        settings = [f"<defaultQueueSchedulingPolicy>{policy}</defaultQueueSchedulingPolicy>"]
        if not self.basic:
            self.maybe_put(0.5, FAIR + "assignmultiple", "true")
            self.maybe_put(0.3, "yarn.resource-types.memory-mb.increment-allocation", 256, 512)
        if self.limits:
            if self.chance(0.4):
                self.put(FAIR + "dynamic.max.assign", "false")
                self.put(FAIR + "max.assign", -1, 2, 3)
            if self.chance(0.6):
                self.put(FAIR + "locality.threshold.node", 0.25, 0.5, 1)
                self.put(FAIR + "locality.threshold.rack", 0.25, 0.5, 1)
            self.maybe_put(0.3, FAIR + "reservable-nodes", 0.3, 1)
            self.maybe_put(0.2, FAIR + "update-interval-ms", 250, 2000)
            settings += self.element(0.3, "userMaxAppsDefault", 2, 3)
        if self.preemption:
            self.put(FAIR + "preemption", "true")
            self.put(FAIR + "waitTimeBeforeKill", 1000, 3000, 5000)
            self.maybe_put(0.7, FAIR + "waitTimeBeforeNextStarvationCheck", 0, 2000)
            self.maybe_put(0.5, FAIR + "preemption.cluster-utilization-threshold", 0.5, 0.7)
            settings += self.element(1, "defaultFairSharePreemptionTimeout", 1, 2, 5)
            settings += self.element(0.7, "defaultFairSharePreemptionThreshold", 0.8, 1)
            settings += self.element(0.7, "defaultMinSharePreemptionTimeout", 1, 3)
        queues = [line for child in self.children("root") for line in self.fair_queue(f"root.{child}")]
        self.lines += ["<allocations>", *indent(settings + queues), "</allocations>"]

    def fair_queue(self, path: str) -> list[str]:
        body: list[str] = []
        if not self.basic:
            body += self.element(0.6, "weight", 0.5, 2, 3)
            body += self.element(0.3, "minResources", "4096 mb, 4 vcores", "10240 mb, 6 vcores")
        if self.limits:
            body += self.element(0.4, "maxResources", "12288 mb, 8 vcores", "20480 mb, 30 vcores", "50%")
            body += self.element(0.3, "maxRunningApps", 1, 2, 3)
        if self.preemption:
            body += self.element(0.1, "allowPreemptionFrom", "false")
        children = self.children(path)
        for child in children:
            body += self.fair_queue(f"{path}.{child}")
        if not children:
            self.leaves.append(path)
        if not children and self.limits:
            body += self.element(0.4, "schedulingPolicy", "fifo", "fair")
            body += self.element(0.5, "maxAMShare", 0.2, 0.3, 0.8, -1)
        opening = f'<queue name="{path.rpartition(".")[2]}"'
        return [opening + ">", *indent(body), "</queue>"] if body else [opening + "/>"]

    def element(self, probability: float, tag: str, *values: object) -> list[str]:
        return [f"<{tag}>{self.pick(*values)}</{tag}>"] if self.chance(probability) else []

    def tick(self) -> None:
        """Time passes between any two submissions, so start times never tie."""
        self.lines.append(f"advance {self.pick(250, 500, 1000, 1500) * (2 if self.preemption else 1)}")
        # With few applications a queue falls idle, lends its share, and later wants it back.
        fewest, most = (1, 3) if self.preemption else (2, 8)
        if not self.apps or (len(self.apps) < most and self.chance(0.2 if self.preemption else 0.35)):
            self.submit()
        for app in self.rng.sample(self.apps, min(len(self.apps), 3)):
            self.act(app)
        if len(self.apps) > fewest and self.chance(0.17):
            self.end(fewest)
        if not self.basic and self.chance(0.08):
            self.change_cluster()
        nodes = self.rng.sample(list(self.racks), self.rng.randint(2, len(self.racks)))
        rounds = f"all times={4 if self.preemption else 2}"
        self.lines.append("heartbeat " + self.pick("all", rounds, " ".join(nodes), " ".join(nodes)))

    def end(self, fewest: int) -> None:
        self.lines.append(f"end {self.apps.pop(self.rng.randint(0, fewest)).name}")

    def add_node(self) -> None:
        name = f"n{len(self.racks) + 1}"
        self.racks[name] = f"/r{self.rng.randint(1, self.rack_count)}"
        self.healthy.append(name)
        size = "8192x8" if self.basic else self.pick("4096x4", "6144x4", "8192x8", "8192x8", "12288x6")
        self.lines.append(f"node {name} {self.racks[name]} {size}")

    def change_cluster(self) -> None:
        # Fair's headroom keeps a stale copy of a blacklisted node that leaves.
        spare = [name for name in self.healthy if all(app.blacklisted != name for app in self.apps)]
        if self.unhealthy:
            self.healthy.append(self.unhealthy.pop())
            self.lines.append(f"healthy {self.healthy[-1]}")
        elif len(self.racks) < 12 and self.chance(0.3):
            self.add_node()
        elif len(spare) > 2:
            name, verb = self.pick(*spare), self.pick("unhealthy", "unhealthy", "remove")
            self.healthy.remove(name)
            if verb == "unhealthy":
                self.unhealthy.append(name)
            self.lines.append(f"{verb} {name}")

    def submit(self) -> None:
        self.submitted += 1
        if self.basic:
            am, sizes = "1024x1", dict.fromkeys((10, 20), "1024x1")
        else:
            am = self.pick("1024x1", "1024x1", "1536x1", "2048x2", "1024x1" if self.chance(0.8) else "9000x1")
            small = self.pick("600x1", "1024x1", "1024x1", "1024x2", "1536x1", "2048x1")
            sizes = {20: small, 10: self.pick("2048x1", "2048x3", "3072x2", "4096x1", "5000x2")}
            if not self.preemption and self.chance(0.2):
                sizes[STRICT_PRIORITY] = small
        app = App(f"app{self.submitted}", sizes)
        self.apps.append(app)
        queue = self.leaves[self.submitted % len(self.leaves)] if self.preemption else self.pick(*self.leaves)
        line = f"submit {app.name} queue={queue} user={self.pick(*USERS)} am={am}"
        if self.scheduler == "capacity" and self.limits and self.chance(0.4):
            line += f" priority={self.rng.randint(1, 5)}"
        self.lines.append(line)

    def act(self, app: App) -> None:
        if self.chance(0.15 if self.preemption else 0.5):
            self.lines.append(f"finish {app.name} {self.rng.randint(1, 6)}")
        clauses = []
        if self.chance(0.6):
            clauses.append(self.ask(app, self.pick(20, *app.sizes)))
        if self.chance(0.1):
            clauses.append(f"release {self.rng.randint(1, 3)}")
        if not self.basic and self.chance(0.3 if app.blacklisted else 0.05):
            if app.blacklisted:
                clauses.append(f"unblacklist {app.blacklisted}")
                app.blacklisted = None
            else:
                app.blacklisted = self.pick(*self.healthy)
                clauses.append(f"blacklist {app.blacklisted}")
        self.lines.append(f"allocate {app.name} {'; '.join(clauses)}".rstrip())

    def ask(self, app: App, priority: int) -> str:
        count = self.pick(0, 2, 5, 10, 20, 40) if priority == 20 else self.pick(0, 1, 2, 4, 8)
        if self.preemption:
            count *= 3
        strict = priority == STRICT_PRIORITY
        # Fair preemption walks an application's hosts and racks in hash order.
        local = priority == 20 and not self.basic and not (self.scheduler == "fair" and self.preemption)
        hosts: Counter[str] = Counter()
        racks: Counter[str] = Counter()
        if strict or (local and self.chance(0.6)):
            for _ in range(min(count, 8)):
                replicas = self.rng.sample(list(self.racks), 2)
                hosts.update(replicas)
                racks.update(sorted({self.racks[host] for host in replicas}))
        if self.scheduler == "fifo":
            # FifoScheduler crashes when a host's count outlasts its rack's.
            hosts = Counter(hosts.keys())
        wanted = dict.fromkeys(app.places.get(priority, []), 0) | dict(hosts) | dict(racks)
        app.places[priority] = [*hosts, *racks]
        places = [*sorted(wanted.items(), key=lambda item: (item[0] not in self.racks, item[0])), ("*", count)]
        words = (f"{place}={n}{'!' if strict and place not in self.racks else ''}" for place, n in places)
        return f"ask {priority} {app.sizes[priority]} {' '.join(words)}"


def indent(lines: list[str]) -> Iterator[str]:
    return ("  " + line for line in lines)
