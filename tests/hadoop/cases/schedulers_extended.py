"""Further tiers of scripts. Each is a basic tier with other kinds of queue, or other ways into them."""

import re
from itertools import pairwise

from schedulers_writer import CAPACITY, FAIR, MONITOR, USERS, Writer, indent

GROUPS = "set hadoop.user.group.static.mapping.overrides alice=eng,b;bob=a,eng,c;carol=ops"


class Variant(Writer):
    """Writes the workload of the tier `base`, on a configuration that subclasses rewrite."""

    base = "capacity-limits"

    def __init__(self, _tier: str, seed: str) -> None:
        super().__init__(self.base, seed)

    def drop(self, *suffixes: str) -> None:
        self.lines = [line for line in self.lines if not line.rpartition(" ")[0].endswith(suffixes)]

    def families(self) -> dict[str, list[str]]:
        """The children of each of Capacity's parents, from the top down."""
        lists = (re.fullmatch(rf"set {CAPACITY}(.+)\.queues (.+)", line) for line in self.lines)
        return {found[1]: [f"{found[1]}.{name}" for name in found[2].split(",")] for found in lists if found}

    def split(self, total: int, count: int) -> list[int]:
        cuts = [0, *sorted(self.rng.sample(range(1, total), count - 1)), total]
        return [high - low for low, high in pairwise(cuts)]


class Weights(Variant):
    """Weights, queue priorities, users' weights, and queues created on demand."""

    def configure_capacity(self) -> None:
        super().configure_capacity()
        self.drop(".capacity")
        for parent, children in self.families().items():
            self.maybe_put(0.3, f"{CAPACITY}{parent}.ordering-policy", "priority-utilization")
            for child in children:
                key = f"{CAPACITY}{child}."
                self.put(key + "capacity", "1w", "1w", "2w", "3w", "0.5w", "7w")
                self.maybe_put(0.5, key + "priority", 1, 2)
                self.maybe_put(0.2, f"{key}user-settings.{self.pick(*USERS)}.weight", 0.5, 0.8)
                self.maybe_put(0.3, key + "ordering-policy.fair.enable-size-based-weight", "true")
                self.maybe_put(0.2, key + "default-application-priority", 2, 4)
            if self.chance(0.3):
                key = f"{CAPACITY}{parent}.auto-queue-creation-v2."
                self.put(key + "enabled", "true")
                self.maybe_put(0.5, key + self.pick("template", "leaf-template") + ".capacity", "2w")
                self.maybe_put(0.3, key + "leaf-template.user-limit-factor", 2)
                self.leaves += [f"{parent}.new", f"{parent}.deep.er"]


class Parallel(Variant):
    """Limits on parallel applications. None ends while it is held back, which corrupts YARN's account of its user."""

    def configure_capacity(self) -> None:
        super().configure_capacity()
        self.maybe_put(0.5, CAPACITY + "user.max-parallel-apps", 1, 2)
        self.maybe_put(0.3, CAPACITY + "user.bob.max-parallel-apps", 1, 3)
        for children in self.families().values():
            for child in children:
                self.maybe_put(0.4, f"{CAPACITY}{child}.max-parallel-apps", 1, 2)

    def change_cluster(self) -> None:
        """A restart could hold the oldest application back."""

    def end(self, _fewest: int) -> None:
        super().end(0)


class Absolute(Variant):
    """Capacities and maximums in megabytes and vcores, which the cluster may be too small for."""

    def configure_capacity(self) -> None:
        super().configure_capacity()
        self.drop(".capacity", ".maximum-capacity")
        units = {"root": self.pick(32, 48, 80)}
        for parent, children in self.families().items():
            parts = self.split(units[parent], len(children))
            for child, part in zip(children, parts, strict=True):
                units[child] = max(part, 2) if parent == "root" else part
                self.put(f"{CAPACITY}{child}.capacity", f"[memory={units[child] * 1024},vcores={units[child]}]")
                most = units[child] + (16 if parent == "root" else 8)
                self.maybe_put(0.4, f"{CAPACITY}{child}.maximum-capacity", f"[memory={most}Gi,vcores={most}]")


class Mixed(Variant):
    """Siblings that mix percentages, weights and absolute resources."""

    def configure_capacity(self) -> None:
        super().configure_capacity()
        self.drop(".capacity")
        self.put(CAPACITY + "legacy-queue-mode.enabled", "false")
        for children in self.families().values():
            for child in children:
                options = (20, 35, 50, "1w", "3w", "[memory=8192,vcores=6]", "[memory=30%,vcores=2w]")
                self.put(f"{CAPACITY}{child}.capacity", *options)


class Mappings(Variant):
    """Queue mappings by user and by group."""

    def configure_capacity(self) -> None:
        super().configure_capacity()
        self.lines.append(GROUPS)
        parent = self.pick(*self.families()).rpartition(".")[2]
        targets = (*self.leaves, "%primary_group", "%secondary_group", "%user", "%specified", f"{parent}.%user")
        sources = ("u:alice", "u:bob", "u:%user", "g:eng", "g:ops", "g:c")
        rules = (f"{self.pick(*sources)}:{self.pick(*targets)}" for _ in range(self.rng.randint(1, 4)))
        self.put(CAPACITY + "queue-mappings", ",".join(rules))
        self.maybe_put(0.4, CAPACITY + "queue-mappings-override.enable", "true")
        if self.chance(0.7):
            # The queue that a rule falls back on.
            self.lines = [re.sub(r"(?<=root\.)b(?=[. ])|(?<=[,:])b(?=[,.]|$)", "default", line) for line in self.lines]
            self.leaves = ["default" if leaf == "b" else leaf for leaf in self.leaves]
        self.leaves += ["default", "default", "a"]


class Balancing(Variant):
    """Capacity's preemption with its options, and with weights."""

    base = "capacity-preemption"

    def configure_capacity(self) -> None:
        super().configure_capacity()
        balance = MONITOR + "preemption-to-balance-queue-after-satisfied."
        self.maybe_put(0.8, balance + "enabled", "true")
        self.put(balance + "max-wait-before-kill", 1000, 2000, 4000)
        self.maybe_put(0.3, MONITOR + "conservative-drf", "true")
        self.maybe_put(0.3, MONITOR + "additional_res_balance_based_on_reserved_containers", "true")
        for leaf in (child for children in self.families().values() for child in children):
            if leaf not in self.families():
                self.maybe_put(0.3, f"{CAPACITY}{leaf}.ordering-policy", "fair")
        if self.chance(0.3):
            self.lines = [re.sub(r"(?<=\.capacity )(\d)0$", r"\1w", line) for line in self.lines]


class Placement(Variant):
    """Fair's placement rules, queues created on demand, weights by size, and the other spellings of the file."""

    base = "fair-limits"

    def configure_fair(self) -> None:
        self.lines.append(GROUPS)
        self.maybe_put(0.3, FAIR + "sizebasedweight", "true")
        self.maybe_put(0.3, FAIR + "user-as-default-queue", "false")
        self.maybe_put(0.3, FAIR + "allow-undeclared-pools", "false")
        super().configure_fair()
        self.lines.pop()
        self.leaves += ["default", "default", "new", "root.users.x", "root.a"]
        users = self.element(0.5, "maxChildResources", "6144 mb, 6 vcores", "memory-mb=25%")
        users += self.element(0.3, "maxContainerAllocation", "memory-mb=4096, vcores=2")
        extra = ['<pool name="users" type="parent">', *indent(users), "</pool>"]
        extra += self.element(0.2, "queueMaxAppsDefault", 3, 5)
        extra += self.element(0.2, "queueMaxAMShareDefault", 0.3, -1)
        extra += self.element(0.2, "queueMaxResourcesDefault", "80% memory, 60% cpu", "vcores=30")
        if self.chance(0.3):
            extra.append('<user name="bob"><maxRunningApps>1</maxRunningApps></user>')
        if self.chance(0.7):
            extra += ["<queuePlacementPolicy>", *indent(self.rules()), "</queuePlacementPolicy>"]
        self.lines += [*indent(extra), "</allocations>"]

    def rules(self) -> list[str]:
        under_users = '<rule name="nestedUserQueue"{}><rule name="default" queue="users"/></rule>'
        passing = [
            '<rule name="specified"/>',
            '<rule name="specified" create="false"/>',
            '<rule name="user" create="false"/>',
            '<rule name="primaryGroup" create="false"/>',
            '<rule name="secondaryGroupExistingQueue"/>',
            '<rule name="nestedUserQueue"><rule name="primaryGroup" create="false"/></rule>',
            under_users.format(' create="false"'),
        ]
        final = ('<rule name="default"/>', '<rule name="user"/>', '<rule name="reject"/>', under_users.format(""))
        return [*self.rng.sample(passing, self.rng.randint(1, 3)), self.pick(*final, '<rule name="primaryGroup"/>')]


WRITERS: dict[str, type[Writer]] = {
    "capacity-weights": Weights,
    "capacity-parallel": Parallel,
    "capacity-absolute": Absolute,
    "capacity-mixed": Mixed,
    "capacity-mappings": Mappings,
    "capacity-balancing": Balancing,
    "fair-placement": Placement,
}
