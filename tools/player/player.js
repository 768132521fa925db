// Steps through a recorded run. Each element of class "pbp-player" that holds a trace
// (docs/tracing.md) in a JSON script element becomes a player. Whatever comes from the trace
// reaches the page as a text node, never as markup.
(() => {
  "use strict";

  const MOST_TASKS = 12; // Rows in the picture and the lists; the rest are counted.
  const MOST_THREADS = 6;
  const MOST_WORKERS = 8; // Lanes that step 7's workers get on top of those.
  const MOST_ITEMS = 6;
  const NARROWEST_STEP = 3; // In pixels. A run that needs more room is drawn a part at a time.
  const PLAY_INTERVAL_MS = 1100;
  const ADDRESS_DELAY_MS = 200; // Browsers limit how often a page may rewrite its address.
  const STATES = {
    queued: "queued",
    running: "being polled",
    waiting: "waiting",
    done: "done",
    threw: "threw",
    cancelled: "cancelled",
  };

  // ---- Elements and words ----

  function fill(node, attributes, children) {
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
    node.append(...children.flat(Infinity).filter((child) => child));
    return node;
  }
  const html = (tag, style, ...children) =>
    fill(document.createElement(tag), style ? { class: style } : {}, children);
  const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const show = (node, ...children) => {
    node.replaceChildren();
    fill(node, {}, children);
  };

  /** A template tag for sentences whose parts may be elements. */
  const say = (texts, ...parts) => texts.flatMap((text, i) => [text, i < parts.length && parts[i]]);
  const number = (n) => n.toLocaleString("en-US");
  const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
  const capital = (text) => text[0].toUpperCase() + text.slice(1);
  const commas = (items) => items.flatMap((item, i) => (i ? [", ", item] : [item]));

  function duration(micros) {
    const [scale, unit] = micros >= 999500 ? [1e6, "s"] : micros >= 999.5 ? [1e3, "ms"] : [1, "µs"];
    return `${Number((micros / scale).toPrecision(3))} ${unit}`;
  }

  /** `names`, with a number after each that occurs more than once. */
  function distinct(names) {
    const totals = new Map();
    const numbers = names.map((name) => totals.set(name, (totals.get(name) ?? 0) + 1).get(name));
    return names.map((name, i) => (totals.get(name) > 1 ? `${name} #${numbers[i]}` : name));
  }

  /** The first few of `items` as elements, then how many more there are of `total`. */
  function firstFew(items, render, total = items.length) {
    const few = items.slice(0, Math.min(MOST_ITEMS, total));
    const more = total - few.length;
    const words = few.length ? `and ${number(more)} more` : `${number(more)} that the trace only counts`;
    return [few.map(render), more > 0 && html("li", "pbp-dim", words)];
  }

  /** The index of the first of `sorted` that is at least `value`. */
  function lowerBound(sorted, value) {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle] < value) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // ---- The model ----

  /** The state of a scene after some of its events. */
  class World {
    constructor(run) {
      this.run = run;
      this.applied = 0;
      this.all = {}; // How all tasks stand, if the trace lists only some.
      this.tasks = new Map();
      this.threads = new Map();
      this.queue = new Set();
      this.queues = new Map(); // Those of step 7's runtime, as the trace gives them.
      this.timers = new Map();
      this.sockets = new Map();
    }

    apply(event) {
      this.applied++;
      this.all = event.all ?? this.all;
      this.setQueues(event.queues);
      if (event.thread !== undefined) this.applyToThread(event);
      if (event.state && event.task !== undefined) this.applyToTask(event);
      if (event.kind === "timer_set") this.timers.set(event.timer, event);
      if (event.kind === "timer_fired" || event.kind === "timer_removed") this.end(this.timers, event.timer);
      if (event.kind === "socket_wait") this.sockets.set(`${event.fd} ${event.text}`, event);
      if (event.kind === "socket_closed" || event.kind === "wake") {
        for (const key of [`${event.fd} read`, `${event.fd} write`]) {
          const task = this.sockets.get(key)?.task;
          if (event.kind === "socket_closed" || task === event.task || task === event.via) this.end(this.sockets, key);
        }
      }
    }

    setQueues(queues = []) {
      for (const queue of queues) this.queues.set(`${queue.place} ${queue.thread}`, queue);
    }

    queueAt(place, thread) {
      return this.queues.get(`${place} ${thread}`) ?? { length: 0, front: [] };
    }

    /** A wait that is over may keep its waker until the task's next drop. */
    end(waits, key) {
      const task = this.tasks.get(waits.get(key)?.task);
      if (task) task.endedWait = waits.get(key);
      waits.delete(key);
    }

    applyToThread(event) {
      if (!this.threads.has(event.thread)) this.threads.set(event.thread, { polling: [] });
      const thread = this.threads.get(event.thread);
      thread.lastSeen = this.applied;
      if (event.kind === "park") thread.asleepIn = event.text || "a wait";
      if (event.kind === "resume") thread.asleepIn = undefined;
      if (event.kind === "poll") thread.polling.push(event.task);
      if (["pending", "ready", "threw"].includes(event.kind)) thread.polling.pop();
    }

    applyToTask(event) {
      if (!this.tasks.has(event.task)) this.tasks.set(event.task, { polls: 0, wakes: 0 });
      const task = this.tasks.get(event.task);
      Object.assign(task, { before: task.state, state: event.state, wakers: event.wakers });
      if (event.kind === "poll") task.polls++;
      if (event.kind === "wake") task.wakes++;
      if (event.kind === "waker_dropped" || event.kind === "pending") task.endedWait = undefined;
      if (this.run.isInQueue(event.task, event.state)) this.queue.add(event.task);
      else this.queue.delete(event.task);
    }
  }

  /** One scene. Position 0 is its start, n is just after its nth event, `last` is its end. */
  class Run {
    constructor(scene) {
      this.scene = scene;
      this.events = scene.events;
      this.last = this.events.length + 1;
      this.world = new World(this);
      this.partial = scene.totals.tasks > scene.tasks.length;
      this.workers = scene.workers; // Only a run of step 7's runtime has them.
      this.parents = new Map();
      this.pollers = new Map(); // For each task, the threads that poll it.
      this.timers = new Map();
      this.names = distinct(scene.tasks.map((task) => task.name || "task"));
      this.stretches = { task: new Map(), thread: new Map() };
      this.lastSeen = new Map();
      this.events.forEach((event, index) => this.survey(event, index + 1));
      this.hasQueue = !this.workers && this.findQueue();
      this.takingTurns = this.hasQueue ? this.findRoundRobin() : new Set();
      this.lost = this.findLostWakeUps();
    }

    survey(event, position) {
      const begin = (kind, index, style, text) => {
        if (!this.stretches[kind].has(index)) this.stretches[kind].set(index, []);
        const lane = this.stretches[kind].get(index);
        const open = lane.at(-1);
        if (open?.style === style) return;
        if (open) open.to = position;
        if (open?.style === "waiting") open.text = { timer: `timer ${event.timer}`, socket: `socket ${event.fd}` }[event.cause];
        if (open?.style === "running" && event.kind !== "pending") open.style = event.kind;
        else if (open?.style === "running") open.style = "pending";
        lane.push({ from: position, to: this.last, style, text });
      };
      if (event.in !== undefined) this.parents.set(event.task, event.in);
      if (event.kind === "poll") this.pollers.set(event.task, (this.pollers.get(event.task) ?? new Set()).add(event.thread));
      if (event.kind === "timer_set") this.timers.set(event.timer, event);
      if (event.state && event.task !== undefined) begin("task", event.task, event.state);
      if (event.thread === undefined) return;
      this.lastSeen.set(event.thread, position);
      if (event.kind === "park") begin("thread", event.thread, "parked", event.text);
      else if (event.kind === "resume" || !this.stretches.thread.has(event.thread)) {
        begin("thread", event.thread, "awake");
      }
    }

    /** Whether some task has to wait for its first poll. Without an executor none does. */
    findQueue() {
      const spawned = new Map();
      return this.events.some((event) => {
        const task = spawned.get(event.thread);
        spawned.set(event.thread, event.kind === "spawn" ? event.task : undefined);
        return task !== undefined && !(event.kind === "poll" && event.task === task);
      });
    }

    /** The tasks of an executor that polls them strictly in turn, woken or not. */
    findRoundRobin() {
      const found = new Set();
      const turns = new Set();
      for (const event of this.events) {
        if (event.kind === "gap") break;
        if (this.parents.has(event.task)) continue;
        if (event.kind === "spawn" || event.kind === "pending") turns.add(event.task);
        if (event.kind === "cancelled") turns.delete(event.task);
        if (event.kind !== "poll") continue;
        const [next] = turns;
        if (next !== event.task && (found.has(next) || event.why === "unwoken")) return new Set();
        if (event.why === "unwoken") turns.forEach((task) => found.add(task));
        turns.delete(event.task);
      }
      return found;
    }

    isInQueue(task, state) {
      return state === "queued" ? !this.parents.has(task) : state === "waiting" && this.takingTurns.has(task);
    }

    /** The positions of what a task does and of what is done to it, between the start and the end. */
    stopsOf(task) {
      if (task === undefined) return Array.from({ length: this.last + 1 }, (_, position) => position);
      const family = new Set([task]);
      for (const [child, parent] of this.parents) if (family.has(parent)) family.add(child);
      const stops = new Set([0, this.last]);
      const polling = new Set(); // The threads that are in a poll of it.
      const accepts = new Map(); // For each thread, the accept that its next spawn serves.
      this.events.forEach((event, index) => {
        const { kind, thread } = event;
        if (kind === "gap") return;
        if (family.has(event.task) || polling.has(thread) || event.tasks?.includes(task)) stops.add(index + 1);
        if (event.task === task && kind === "spawn" && accepts.has(thread)) stops.add(accepts.get(thread));
        if (event.task === task && kind === "poll") polling.add(thread);
        if (event.task === task && ["pending", "ready", "threw"].includes(kind)) polling.delete(thread);
        if (kind === "socket_call" && event.text === "accept") accepts.set(thread, index + 1);
        if (kind === "spawn" || kind === "poll") accepts.delete(thread);
      });
      return [...stops].sort((a, b) => a - b);
    }

    /** The tasks that were left Pending for good while no clone of their waker existed. */
    findLostWakeUps() {
      const stranded = new Map();
      for (const event of this.events) {
        if (!event.state || event.state === "cancelled") continue;
        // Destroying a task drops its wakers before it is cancelled, so the poll's end decides.
        if (event.kind === "pending") {
          stranded.set(event.task, event.state === "waiting" && event.wakers === 0);
        } else if (event.state !== "waiting") stranded.set(event.task, false);
      }
      const complete = !this.scene.totals.dropped;
      return [...this.scene.tasks.keys()].filter((index) => {
        const { state, wakers } = this.scene.tasks[index];
        if (this.parents.has(index)) return false;
        // A thread that is still at work might have polled it again, woken or not.
        const asleep = (thread) => this.stretches.thread.get(thread).at(-1).style === "parked";
        const hung = !this.scene.crash && [...(this.pollers.get(index) ?? [])].every(asleep);
        if (state === "waiting") return wakers === 0 && (!this.scene.interrupted || hung);
        return state === "cancelled" && complete && stranded.get(index);
      });
    }

    at(position) {
      const wanted = Math.min(position, this.events.length);
      if (wanted < this.world.applied || this.world.ended) this.world = new World(this);
      const world = this.world;
      while (world.applied < wanted) world.apply(this.events[world.applied]);
      if (position === this.last && this.scene.totals.dropped) {
        // Some events are missing, but the trace knows how every task ended.
        this.scene.tasks.forEach((task, index) => {
          world.tasks.set(index, { ...task });
          if (!this.isInQueue(index, task.state)) world.queue.delete(index);
        });
        world.sockets.clear();
        world.queues.clear();
        world.setQueues(this.scene.totals.queues);
        world.all = this.scene.totals.all ?? {};
        world.ended = true;
      }
      return world;
    }

    timeAt(position) {
      return position === this.last ? this.scene.duration : (this.events[position - 1]?.t ?? 0);
    }

    taskName(index) {
      return this.names[index] ?? "a task";
    }

    threadName(index) {
      return this.scene.threads[index]?.name || "(unlisted)";
    }

    timerName(id) {
      const set = this.timers.get(id);
      return `timer ${id}${set ? ` (${duration(Math.max(set.due - set.t, 0))})` : ""}`;
    }

    task(index) {
      return html("bdi", "pbp-name", this.taskName(index));
    }

    thread(index) {
      return html("bdi", "pbp-name pbp-thread", this.threadName(index));
    }
  }

  // ---- What just happened ----

  function describeWake(run, event, before) {
    const task = run.task(event.task);
    const cause = {
      timer: say`${capital(run.timerName(event.timer))} wakes ${task}`,
      socket: say`Socket ${String(event.fd)} wakes ${task}`,
      self: say`${task} wakes itself`,
      task: say`${run.task(event.by)} wakes ${task}`,
      thread: say`Thread ${run.thread(event.thread)} wakes ${task}`,
    }[event.cause];
    const via = event.via !== undefined && say`${run.task(event.via)} passes its wake on to ${task}`;
    let effect = "It is over already, so the wake does nothing.";
    if (run.takingTurns.has(event.task)) effect = "This executor ignores wakes, so the order of turns stays as it is.";
    else if (event.state === "running") effect = "That asks for another poll after this one.";
    else if (before === "queued") effect = "It was due for a poll already, so nothing changes.";
    else if (event.state === "queued" && run.parents.has(event.task)) {
      effect = say`The wake goes on to its owner, ${run.task(run.parents.get(event.task))}.`;
    } else if (event.state === "queued") {
      effect = `It ${run.hasQueue ? "joins the ready queue" : "is due for a poll"}; the wake itself polls nothing.`;
    }
    return say`${via || cause}. ${effect}`;
  }

  /** A send is reported as an unpark too, so only the place tells which it is. */
  function describeUnpark(run, world, event) {
    const thread = run.thread(event.thread);
    const asleepIn = world.threads.get(event.peer)?.asleepIn;
    const sleeper = asleepIn && asleepIn === (event.text ?? asleepIn) && run.thread(event.peer);
    if (event.text === "channel" || event.text === "oneshot") {
      const effect = sleeper ? say`That rouses thread ${sleeper}` : "Nobody is asleep there at this moment";
      return say`Thread ${thread} sends on the ${event.text}, or closes it. ${effect}.`;
    }
    if (sleeper) return say`Thread ${thread} unparks thread ${sleeper}.`;
    if (event.text) return say`Thread ${thread} calls unpark. Nobody is asleep there at this moment.`;
    return say`Thread ${thread} signals that it has left something to be picked up. No thread is asleep waiting for that.`;
  }

  function describeCall(who, { text, fd, result }) {
    const bytes = count(result, "byte");
    if (text === "accept") return say`${who} accepts a connection from listening socket ${String(fd)}. The connection is socket ${String(result)}.`;
    if (text === "connect") return say`${who} is connected, on socket ${String(fd)}.`;
    if (text === "send") return say`${who} sends ${bytes} on socket ${String(fd)}.`;
    if (text !== "recv") return say`${who} calls ${text} on socket ${String(fd)}, and gets ${String(result)}.`;
    return say`${who} reads ${bytes} from socket ${String(fd)}${!result && ": the other end has finished sending"}.`;
  }

  /** The tasks that an event moves together: ": a, b and 3 more", or nothing if none has a name. */
  function namesIn(run, { tasks, count: total }) {
    const few = tasks.slice(0, MOST_ITEMS).map((task) => run.task(task));
    return few.length > 0 && say`: ${commas(few)}${total > few.length && ` and ${number(total - few.length)} more`}`;
  }

  function describeQueued(run, event) {
    const [task, worker] = [run.task(event.task), run.thread(event.thread)];
    if (event.to === "slot") {
      const out = event.count && say` That pushes ${run.task(event.tasks[0])} out.`;
      return say`${task} goes into ${worker}'s slot, to run next, ahead of the queue.${out || " No thief can take it there."}`;
    }
    const queue = event.to === "shared" ? "the shared queue, where any worker can find it" : say`${worker}'s queue`;
    return say`${task}${event.from === "slot" && " is pushed out of the slot, and"} goes to the back of ${queue}.`;
  }

  function describeSteal(run, event) {
    const victim = event.peer === undefined ? "another worker" : run.thread(event.peer);
    const then = event.count > 1 ? "It runs the oldest at once, and queues the rest." : "It runs that at once.";
    return say`${run.thread(event.thread)} steals ${number(event.count)} of ${victim}'s tasks${namesIn(run, event)}. ${then}`;
  }

  function describe(run, world, event) {
    const task = run.task(event.task);
    const thread = run.thread(event.thread);
    const peer = event.peer !== undefined && run.thread(event.peer);
    const fd = String(event.fd);
    const actor = event.task === undefined ? say`Thread ${thread}` : task;
    const timer = event.timer !== undefined && run.timerName(event.timer);
    const clones = `${count(event.wakers ?? 0, "clone")} ${event.wakers === 1 ? "exists" : "exist"}`;
    switch (event.kind) {
      case "spawn": {
        if (run.parents.has(event.task)) return say`The future ${task} is made. It does nothing until polled.`;
        const who = event.by === undefined ? say`Thread ${thread}` : run.task(event.by);
        return say`${who} starts ${task}. It is due for a first poll, and does nothing until then.`;
      }
      case "poll": {
        const who = event.in === undefined ? say`Thread ${thread}` : run.task(event.in);
        const why = { first: " for the first time", woken: ", because it was woken" }[event.why];
        const source = { slot: "its slot", queue: "its own queue", shared: "the shared queue", steal: "its steal" }[event.from];
        return say`${who} polls ${task}${why ?? ", though nobody woke it"}.${source && ` It has the task from ${source}.`}`;
      }
      case "pending":
        if (run.takingTurns.has(event.task)) return say`${task} returns Pending, and goes to the back of the queue.`;
        if (event.state === "queued") return say`${task} returns Pending. It was woken during the poll, so it is due for another.`;
        if (event.wakers > 0) return say`${task} returns Pending. Its waker has been kept, so it can wait to be woken.`;
        return say`${task} returns Pending, but nobody has kept its waker. Nothing can wake it now.`;
      case "ready":
        return say`${task} returns Ready. It is done, and must not be polled again.`;
      case "threw":
        return say`The poll of ${task} throws an exception, which ends it.`;
      case "cancelled":
        return say`${task} is destroyed before it is Ready. That cancels it.`;
      case "wake":
        return describeWake(run, event, world.tasks.get(event.task)?.before);
      case "waker_cloned":
        return say`The waker of ${task} is cloned, to be kept for later. ${clones}.`;
      case "waker_dropped":
        return say`A clone of the waker of ${task} is dropped. ${event.wakers ? clones : "None is left"}.`;
      case "park":
        if (event.text === "sleep") return say`Thread ${thread} sleeps for a set time, and can do nothing else meanwhile.`;
        return say`Thread ${thread} parks (${event.text}). While it waits there, it uses no CPU.`;
      case "resume":
        if (event.peer === event.thread) return say`Thread ${thread} runs on at once: its unpark came before the park, and was remembered.`;
        return say`Thread ${thread} runs again${peer && say`, unparked by ${peer}`}.`;
      case "unpark":
        return describeUnpark(run, world, event);
      case "timer_set":
        return say`${actor} sets ${timer}${event.task !== undefined && ", and leaves its waker with it"}.`;
      case "timer_fired":
        return say`Thread ${thread} finds that ${timer} of ${task} is due.`;
      case "timer_removed":
        return say`${capital(timer)} of ${task} is removed before it fires.`;
      case "socket_wait":
        return say`${task} can't ${event.text} on socket ${fd} yet, and leaves its waker with the reactor.`;
      case "socket_ready":
        return say`The kernel tells thread ${thread} that socket ${fd} is ready.`;
      case "socket_closed":
        return say`Socket ${fd} is closed.`;
      case "socket_call":
        return describeCall(actor, event);
      case "queued":
        return describeQueued(run, event);
      case "steal":
        return describeSteal(run, event);
      case "overflow":
        return say`${thread}'s queue overflows, so it moves the oldest ${count(event.count, "task")} to the shared queue${namesIn(run, event)}.`;
      case "share":
        return say`${thread} moves ${count(event.count, "task")} from the shared queue to its own${namesIn(run, event)}.`;
      case "note":
        return say`${actor} notes: “${event.text}”`;
      case "gap":
        return `The trace leaves out ${count(event.events, "event")} here, with ${count(event.polls, "poll")}.`;
      default:
        return say`Thread ${thread}: ${String(event.kind)}.`;
    }
  }

  function describeEnd(run, world) {
    const { tasks, totals, interrupted, crash } = run.scene;
    const some = (indexes, total = indexes.length) =>
      total > 1 ? say`${run.task(indexes[0])} (and ${number(total - 1)} more)` : run.task(indexes[0]);
    if (run.lost.length) {
      return say`A lost wake-up: ${some(run.lost)} was left Pending with nobody to wake it. No clone of its waker exists, so it would wait for ever.`;
    }
    const verb = crash ? `is ended by ${crash}` : interrupted ? "is interrupted" : "ends";
    const opening = `The run ${verb} after ${duration(run.scene.duration)}`;
    const polls = [...world.threads].filter(([, thread]) => thread.polling.length);
    const inPoll = ([index, { polling }]) => say`thread ${run.thread(index)} is polling ${run.task(polling.at(-1))}`;
    if (polls.length) return say`${opening}, while ${commas(polls.slice(0, MOST_THREADS).map(inPoll))}.`;
    const waiting = [...tasks.keys()].filter((i) => tasks[i].state === "waiting" && !run.parents.has(i));
    if (waiting.length) return say`${opening} with ${some(waiting, census(run, world)?.waiting)} still Pending: no wake has come.`;
    const asleep = [...world.threads].find(([, thread]) => thread.asleepIn);
    if (asleep) return say`${opening} with thread ${run.thread(asleep[0])} still asleep.`;
    if (!totals.threads) return `${opening}. Nothing in this scene is traced.`;
    if (!totals.tasks) return `${opening}: ${count(totals.threads, "thread")}, ${count(totals.parks, "sleep")}.`;
    const steals = run.workers ? `, ${count(totals.steals, "steal")}` : "";
    return `${opening}: ${count(totals.tasks, "task")}, ${count(totals.polls, "poll")}, ${count(totals.wakes, "wake")}${steals}.`;
  }

  function sentence(run, world, position) {
    if (position === 0) return "Nothing has happened yet. Step forward, and guess each step before you take it.";
    return position === run.last ? describeEnd(run, world) : describe(run, world, run.events[position - 1]);
  }

  // ---- The picture ----

  /** The stops that fit in the picture with `position`, and the lanes that matter there. */
  function frame(run, { stops, position, followed }, width) {
    const left = Math.min(130, Math.round(width * 0.26));
    const room = Math.max(width - left - 10, 70);
    const steps = stops.length - 1;
    const size = Math.ceil(steps / Math.ceil(steps / Math.floor(room / NARROWEST_STEP)));
    const start = Math.min(Math.floor(lowerBound(stops, position) / size) * size, steps - size);
    const shown = stops.slice(start, start + size + 1);
    const visible = shown.map((at) => run.events[at - 1] ?? {});
    const choose = (key, total, most, first) => {
      const chosen = new Set();
      const add = (index) => index !== undefined && index < total && chosen.size < most && chosen.add(index);
      first.forEach(add);
      visible.forEach((event) => add(event[key]));
      for (let index = 0; index < most && followed === undefined; index++) add(index);
      return [...chosen].sort((a, b) => a - b);
    };
    const now = run.events[position - 1] ?? {};
    const stuck = position === run.last && followed === undefined ? run.lost : [];
    const workers = run.workers ?? [];
    const threads = choose("thread", run.scene.threads.length, MOST_THREADS + Math.min(workers.length, MOST_WORKERS), [now.thread, ...(now.kind === "steal" ? [now.peer] : [])]);
    return {
      left,
      followed,
      stops: shown,
      from: shown[0],
      to: shown.at(-1),
      step: room / size,
      threads: threads.sort((a, b) => workers.indexOf(a) - workers.indexOf(b)),
      tasks: choose("task", run.scene.tasks.length, MOST_TASKS, [followed, now.task, ...(now.tasks ?? []).slice(0, MOST_ITEMS), ...stuck]),
    };
  }

  function drawLanes(run, view, position, width) {
    const LANE = 25;
    const rows = [...view.threads.map((i) => ["thread", i]), ...view.tasks.map((i) => ["task", i])];
    const height = rows.length * LANE + 8;
    const heights = new Map(rows.map((row, i) => [row.join(), 4 + LANE * (i + 0.5)]));
    const y = (kind, index) => heights.get(`${kind},${index}`);
    const x = (at) => {
      const clamped = Math.min(Math.max(at, view.from), view.to);
      const index = lowerBound(view.stops, clamped);
      const skipped = index && (view.stops[index] - clamped) / (view.stops[index] - view.stops[index - 1]);
      return view.left + (index - skipped) * view.step;
    };
    const path = (style, d) => svg("path", { class: `pbp-${style}`, d });
    const text = (style, at, middle, words) => svg("text", { class: style, x: at, y: middle + 4 }, words);

    const stretch = (kind, index, { from, to, style, text: label }) => {
      const end = style === "awake" ? Math.min(to, run.lastSeen.get(index)) : to;
      if (end < view.from || from > view.to) return null;
      const [middle, start, length] = [y(kind, index), x(from), x(end) - x(from)];
      if (style === "cancelled" && from >= view.from) return path("cross", `M${start - 4} ${middle - 4}l8 8m0 -8l-8 8`);
      if (style === "waiting") {
        return [
          path(run.lost.includes(index) ? "stuck" : "waits", `M${start} ${middle}h${length}`),
          label && to <= view.to && label.length * 5.5 + 4 < length && text("pbp-cause", start + length - 5, middle - 8, label),
        ];
      }
      const finished = ["done", "cancelled"].includes(style) || (style === "threw" && to === run.last);
      if (finished || !length) return null;
      const thick = { awake: 2, queued: 6 }[style] ?? 16;
      const words = label ?? { pending: "Pending", ready: "Ready", threw: "threw" }[style];
      return [
        svg("rect", { class: `pbp-bar pbp-${style}`, x: start, y: middle - thick / 2, width: length, height: thick, rx: 2 }),
        words && words.length * 7 + 6 < length && text(`pbp-on-${kind}`, start + length / 2, middle, words),
      ];
    };

    const steal = (event, at) => {
      const thief = y("thread", event.thread);
      const victim = y("thread", event.peer) ?? thief - 17;
      const way = victim > thief ? -1 : 1;
      const dot = (cy) => cy && svg("circle", { class: "pbp-stolen", cx: x(at), cy, r: 4 });
      return [
        thief && path("steal", `M${x(at)} ${victim}V${thief - way * 3}l-3.5 ${-6 * way}h7l-3.5 ${6 * way}`),
        event.tasks.map((task) => dot(y("task", task))),
      ];
    };

    const mark = (event, at) => {
      const thread = y("thread", event.thread);
      const lane = y("task", event.task) ?? thread;
      if (event.kind === "note" && lane) return path("note", `M${x(at)} ${lane - 4}l4 4l-4 4l-4 -4z`);
      if (event.kind === "timer_set" && lane) return svg("circle", { class: "pbp-timer", cx: x(at), cy: lane + 9, r: 2.5 });
      if (event.kind === "socket_call" && lane) return path("call", `M${x(at) - 2.5} ${lane + 7}h5v5h-5z`);
      if (event.kind === "steal") return steal(event, at);
      if (event.kind === "overflow" && lane) return path("overflow", `M${x(at)} ${lane - 6}l6 11h-12z`);
      if (event.to === "slot" && lane) return path("slot", `M${x(at) - 3.5} ${lane - 3.5}h7v7h-7z`);
      if (event.kind === "gap") return path("gap", `M${x(at)} 0V${height}`);
      const target = { wake: y("task", event.task), unpark: y("thread", event.peer) }[event.kind];
      if (!target || target === thread) return null;
      const outside = event.cause === "self" ? undefined : (y("task", event.by) ?? thread);
      const source = y("task", event.via) ?? outside ?? target - 17;
      const way = source > target ? -1 : 1;
      const tip = target - way * (event.cause === "self" ? 7 : 3);
      return path("wake", `M${x(at)} ${source}V${tip}l-3 ${-5 * way}h6l-3 ${5 * way}`);
    };

    const fits = Math.floor((view.left - 10) / 6.6);
    const name = (kind, index) => {
      const letters = [...(kind === "task" ? run.taskName(index) : run.threadName(index))];
      const short = letters.length > fits ? [...letters.slice(0, fits - 5), "…", ...letters.slice(-4)] : letters;
      return text(`pbp-label-${kind}`, 0, y(kind, index), short.join(""));
    };
    return svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, height, role: "img", "aria-label": "A lane for each thread and task" },
      rows.map(([kind, index]) => name(kind, index)),
      view.tasks.length > 0 && path("rule", `M0 ${4 + view.threads.length * LANE}H${width}`),
      rows.map(([kind, index]) => (run.stretches[kind].get(index) ?? []).map((each) => stretch(kind, index, each))),
      view.stops.map((at) => mark(run.events[at - 1] ?? {}, at)),
      svg("rect", { class: "pbp-future", x: x(position) + 1, y: 0, width: width - x(position), height }),
      path("cursor", `M${x(position)} 0V${height}`),
    );
  }

  const LEGEND = {
    pending: "poll: Pending",
    ready: "poll: Ready",
    threw: "poll: threw",
    running: "poll: unfinished",
    queued: "due for a poll",
    waits: "waits for a wake",
    stuck: "nobody can wake it",
    cross: "cancelled",
    awake: "thread running",
    parked: "thread asleep",
    wake: "wake or unpark",
    slot: "into a worker's slot",
    steal: "steal, from victim to thief",
    stolen: "task is stolen",
    overflow: "queue overflows",
    timer: "timer set",
    call: "socket call",
    note: "note",
    gap: "events left out",
    cursor: "now",
  };

  /** Explains each kind of shape in `picture`. */
  function legend(picture) {
    const drawn = Object.keys(LEGEND).filter((style) => picture.querySelector(`.pbp-${style}`));
    return drawn.map((style) => html("span", "", html("i", `pbp-key pbp-${style}`), LEGEND[style]));
  }

  function describeView(run, view) {
    const part = view.from > 0 || view.to < run.last;
    const range = `steps ${number(view.from)} to ${number(view.to)} of ${number(run.last)}`;
    return [
      part && `The picture shows ${range}, and moves on with you. `,
      view.followed !== undefined && say`Steps that don't concern ${run.task(view.followed)} are skipped.`,
    ];
  }

  // ---- The panels ----

  function panel(name, title, rows, empty) {
    const list = html("ul", "", rows);
    if (!list.children.length) list.append(html("li", "pbp-dim", empty));
    return html("section", `pbp-panel pbp-${name}`, html("div", "pbp-heading", title), list);
  }

  /** Says who holds the clones of a task's waker, as far as the trace can tell. */
  function holders(run, world, index) {
    const { state, wakers, endedWait } = world.tasks.get(index);
    const waits = [...world.timers.values(), ...world.sockets.values()].filter((wait) => wait.task === index);
    // A wait and its clone come and go in separate events. In between, the count of clones decides.
    const next = run.events.find((event, at) => at >= world.applied && event.task === index);
    const ending = (wait) => ["timer_removed", "socket_closed"].includes(next?.kind) && next.timer === wait.timer && next.fd === wait.fd;
    waits.sort((a, b) => ending(a) - ending(b) || a.t - b.t);
    const known = [...waits, ...(endedWait ? [endedWait] : [])]
      .slice(0, wakers)
      .map((wait) => (wait.kind === "timer_set" ? run.timerName(wait.timer) : `the reactor (socket ${wait.fd})`));
    const inner = [...run.parents].filter(([child, parent]) => parent === index && world.tasks.get(child)?.wakers);
    for (const [child] of inner.slice(0, wakers - known.length)) known.push(say`whoever can wake ${run.task(child)}`);
    const others = wakers - known.length;
    if (others > 0) known.push(others === 1 ? "a future or a thread" : `futures or threads (${others} clones)`);
    if (known.length) return say`waker held by ${commas(known)}`;
    return state === "waiting" && html("strong", "pbp-alarm", "nobody holds its waker");
  }

  /** The counts of all tasks, timers and sockets, if the trace has them and lists only some. */
  function census(run, world) {
    return run.partial && run.scene.totals.all ? { queued: 0, waiting: 0, timers: 0, sockets: 0, ...world.all } : undefined;
  }

  function queuePanel(run, world) {
    const all = census(run, world);
    const turns = run.takingTurns.size > 0;
    const soleThread = (task) => (run.pollers.get(task)?.size === 1 ? [...run.pollers.get(task)][0] : undefined);
    const several = run.hasQueue && new Set([...run.pollers.keys()].map(soleThread)).size > 1;
    const chip = (task) =>
      html("li", "", run.task(task), several && soleThread(task) !== undefined && say` on ${run.thread(soleThread(task))}`);
    let title = run.hasQueue ? "Ready queue, oldest first" : "Due for a poll";
    if (several) title = "Ready queues of all threads, oldest first";
    if (turns) title = "Round-robin queue: every task, woken or not";
    return panel("queue", title, firstFew([...world.queue], chip, all && all.queued + (turns ? all.waiting : 0)), "empty");
  }

  /** A row for each worker of step 7's runtime, one for the shared queue, and one for what is in neither. */
  function workerPanel(run, world, now) {
    const moved = [now.task, ...(now.tasks ?? [])];
    const chip = (task) => html("span", `pbp-chip${moved.includes(task) ? " pbp-moved" : ""}`, run.task(task));
    const chips = ({ length, front }) => {
      // The names stop at the first task that the trace doesn't follow, so each stands in its true place.
      const named = front.slice(0, front.includes(null) ? front.indexOf(null) : front.length).slice(0, MOST_ITEMS);
      const more = length - named.length;
      const rest = named.length ? `and ${number(more)} more` : count(more, "task");
      return length ? [named.map(chip), more > 0 && html("span", "pbp-more", rest)] : html("span", "pbp-dim", "empty");
    };
    const row = (name, slot, queue) =>
      html("li", "", html("span", "", name), html("span", "pbp-in-slot", slot && chips(slot)), html("span", "pbp-in-queue", chips(queue)));
    return panel("workers", "Ready tasks", [
      html("li", "pbp-dim", html("span"), html("span", "", "slot"), html("span", "", "queue, oldest first")),
      run.workers.map((index) => row(run.thread(index), world.queueAt("slot", index), world.queueAt("queue", index))),
      row("shared", undefined, world.queueAt("shared")),
      row(fill(html("span", "", "just taken"), { title: "A worker has taken these, to poll them or to queue them again" }, []), undefined, world.queueAt("moving")),
    ]);
  }

  function taskPanel(run, world, view, now) {
    const rows = view.tasks.map((index) => {
      const task = world.tasks.get(index);
      const state = Object.hasOwn(STATES, task?.state) ? task.state : "unborn";
      const held = task && holders(run, world, index);
      return html(
        "li",
        index === now.task ? "pbp-current" : "",
        html("span", "", run.parents.has(index) && html("span", "pbp-dim", "↳ "), fill(run.task(index), { "data-task": index, title: "Follow this task" }, [])),
        html("span", `pbp-state pbp-is-${state}`, STATES[state] ?? "not started"),
        html("span", "pbp-dim", task && `${count(task.polls, "poll")}, ${count(task.wakes, "wake")}`),
        html("span", "pbp-holders", held),
      );
    });
    const total = run.scene.totals.tasks;
    if (total > view.tasks.length) {
      const all = census(run, world);
      const listed = [...world.tasks.values()];
      const tally = (state) => (all ? all[state] : listed.filter((task) => task.state === state).length);
      const sums = Object.keys(STATES).filter(tally).map((state) => `${number(tally(state))} ${STATES[state]}`).join(", ");
      const whose = run.partial && !all ? `. Of the ${number(run.scene.tasks.length)} in the trace` : "";
      rows.push(html("li", "pbp-dim pbp-sum", `${count(total, "task")} in all${sums && `${whose}: ${sums}`}.`));
    }
    return panel("tasks", "Tasks and their wakers", rows, "none");
  }

  function threadPanel(run, world, view, position) {
    const rows = view.threads.map((index) => {
      const thread = world.threads.get(index);
      let doing = position > run.lastSeen.get(index) ? "does nothing more" : "running";
      if (!thread) doing = "not seen yet";
      else if (thread.asleepIn) doing = `asleep (${thread.asleepIn})`;
      else if (thread.polling.length) doing = say`polls ${run.task(thread.polling.at(-1))}`;
      return html("li", "", run.thread(index), " ", doing);
    });
    const more = run.scene.totals.threads - rows.length;
    return panel("threads", "Threads", [rows, more > 0 && html("li", "pbp-dim", `and ${number(more)} more`)], "none");
  }

  function panels(run, world, view, position) {
    const time = run.timeAt(position);
    const everyone = view.followed === undefined;
    const shown = (waits) => [...waits.values()].filter(({ task }) => everyone || task === view.followed);
    const all = everyone ? census(run, world) : undefined;
    const timers = shown(world.timers).sort((a, b) => a.due - b.due);
    const timer = ({ timer: id, due, task }) =>
      html("li", "", `${run.timerName(id)}: `, due > time ? `in ${duration(due - time)}` : "due now", task !== undefined && say` → ${run.task(task)}`);
    const socket = ({ fd, text, task }) => html("li", "", say`${String(fd)} to ${text} → ${run.task(task)}`);
    const hasTasks = run.scene.tasks.length > 0;
    const has = (kind) => run.events.some((event) => event.kind === kind);
    return [
      hasTasks && !run.workers && queuePanel(run, world),
      hasTasks && taskPanel(run, world, view, run.events[position - 1] ?? {}),
      threadPanel(run, world, view, position),
      has("timer_set") && panel("timers", "Pending timers", firstFew(timers, timer, all?.timers), "none"),
      has("socket_wait") && panel("sockets", "Awaited sockets", firstFew(shown(world.sockets), socket, all?.sockets), "none"),
    ];
  }

  // ---- The player ----

  const ICONS = {
    first: "M3 3h2v10H3zM13 3v10L6 8z",
    back: "M10.5 2L4.5 8l6 6 1.5-1.5L7.5 8 12 3.5z",
    forward: "M5.5 2l6 6-6 6L4 12.5 8.5 8 4 3.5z",
    last: "M11 3h2v10h-2zM3 3v10l7-5z",
  };

  class Player {
    constructor(root, scenes) {
      this.root = root;
      this.onMove = () => {};
      this.runs = scenes.map((scene) => new Run(scene));
      this.build();
      this.choose(0, 0);
      new ResizeObserver(() => this.lanes.clientWidth !== this.width && this.render()).observe(this.lanes);
    }

    build() {
      this.buttons = {};
      const button = (action, label, ...face) => {
        const icon = ICONS[action] && svg("svg", { viewBox: "0 0 16 16" }, svg("path", { d: ICONS[action] }));
        const node = html("button", `pbp-do-${action}`, face, icon);
        node.addEventListener("click", (click) => {
          // A button that kept the focus after a mouse click would take the next Space for itself.
          if (click.detail) this.root.focus({ preventScroll: true });
          this.act(action);
        });
        return (this.buttons[action] = fill(node, { type: "button", title: label, "aria-label": label }, []));
      };
      // Without "off", Back would restore a control's value, and not the run that goes with it.
      const control = (node, label) => fill(node, { autocomplete: "off", "aria-label": label }, []);
      const options = this.runs.map(({ scene }) => html("option", "", `${scene.slug}: ${scene.title}`));
      this.menu = control(html("select", "pbp-scenes", options), "Scene");
      this.menu.addEventListener("change", () => this.choose(this.menu.selectedIndex, 0));
      this.taskMenu = control(html("select", "pbp-follow"), "Task to follow");
      this.taskMenu.addEventListener("change", () => this.follow(this.taskMenu.selectedIndex - 1));
      this.scrubber = control(fill(html("input"), { type: "range", min: 0 }, []), "Position in the run");
      this.scrubber.addEventListener("input", () => this.seek(this.scrubber.valueAsNumber));
      this.clock = html("span", "pbp-clock");
      this.sentence = fill(html("div"), { "aria-live": "polite" }, []);
      this.queues = html("div");
      this.lanes = html("div", "pbp-lanes");
      this.lanes.addEventListener("click", (click) => {
        const offset = click.clientX - this.lanes.getBoundingClientRect().left - this.view.left;
        if (offset >= 0) this.seek(this.view.stops[Math.round(offset / this.view.step)] ?? this.view.to);
      });
      this.caption = html("div", "pbp-caption");
      this.legend = html("div", "pbp-legend");
      this.panels = html("div", "pbp-panels");
      this.panels.addEventListener("click", ({ target: { dataset } }) => {
        if (dataset.task) this.follow(Number(dataset.task) === this.followed ? -1 : Number(dataset.task));
      });
      this.footer = html("div", "pbp-footer");

      const single = this.runs.length === 1;
      const title = this.root.dataset.title || (single && this.runs[0].scene.title);
      const controls = [
        button("first", "To the start (Home)"),
        button("back", "Step back (Left arrow)"),
        button("forward", "Step forward (Right arrow)", "Step"),
        button("last", "To the end (End)"),
        button("poll", "Next poll (Shift and Right arrow)", "Next poll"),
        button("play", "Play or pause (Space)", "Play"),
      ];
      show(
        this.root,
        html("div", "pbp-top", title && html("strong", "pbp-title", title), !single && this.menu, this.taskMenu, this.clock),
        html("div", "pbp-controls", controls, this.scrubber),
        [this.sentence, this.queues, this.lanes, this.caption, this.legend, this.panels, this.footer],
      );
      fill(this.root, { tabindex: 0, role: "group", "aria-label": `Player: ${title || "a run"}` }, []);
      this.root.addEventListener("keydown", (key) => this.press(key));
    }

    press(key) {
      if (key.altKey || key.ctrlKey || key.metaKey) return;
      const action = {
        ArrowRight: key.shiftKey ? "poll" : "forward",
        ArrowLeft: key.shiftKey ? "pollBack" : "back",
        Home: "first",
        End: "last",
        " ": "play",
      }[key.key];
      if (!action) return;
      key.stopPropagation(); // The book turns its pages with the same keys.
      if (action === "play" && key.target.tagName === "BUTTON") return;
      key.preventDefault();
      this.act(action);
    }

    act(action) {
      if (action === "play") return this.playing ? this.seek(this.position) : this.play();
      const { stops, run } = this;
      const here = lowerBound(stops, this.position);
      const nearestPoll = (way) => {
        let at = here + way;
        while (at > 0 && at < stops.length - 1 && run.events[stops[at] - 1].kind !== "poll") at += way;
        return at;
      };
      const places = { first: 0, back: here - 1, forward: here + 1, last: stops.length - 1 };
      return this.seek(stops[places[action] ?? nearestPoll(action === "poll" ? 1 : -1)] ?? this.position);
    }

    play() {
      if (this.position === this.run.last) this.position = 0;
      const advance = () => {
        this.position = this.stops[lowerBound(this.stops, this.position) + 1];
        if (this.position === this.run.last) this.seek(this.position);
        else this.render();
      };
      this.playing = setInterval(advance, PLAY_INTERVAL_MS);
      advance();
    }

    /** Shows a scene at `position`. A `task` that the scene doesn't have stands for all of them. */
    choose(index, position, task) {
      this.run = this.runs[index];
      const { tasks, totals } = this.run.scene;
      this.followed = tasks[task] ? task : undefined;
      this.stops = this.run.stopsOf(this.followed);
      this.menu.selectedIndex = index;
      show(this.taskMenu, ["All tasks", ...this.run.names.map((name) => `Follow ${name}`)].map((text) => html("option", "", text)));
      this.taskMenu.selectedIndex = (this.followed ?? -1) + 1;
      this.taskMenu.hidden = tasks.length < 2;
      this.scrubber.max = this.run.last;
      this.buttons.poll.hidden = !tasks.length;
      const counts = `the panels ${totals.all ? "name only those, but count them all" : "count only those"}`;
      show(
        this.footer,
        this.run.partial && `The trace follows ${number(tasks.length)} of ${count(totals.tasks, "task")}, and ${counts}. `,
        totals.dropped > 0 && `The file lacks ${number(totals.dropped)} of ${count(totals.events, "event")}, so a task's polls and wakes are partial before the end. `,
        html("span", "pbp-keys", "Click the player, then: ← → step, Shift jumps between polls, Home, End, Space plays."),
      );
      this.seek(position);
    }

    /** Keeps to one task from its next event on, or, given -1, to none. */
    follow(task) {
      this.choose(this.menu.selectedIndex, task < 0 ? this.position : Math.max(this.position, 1), task);
    }

    /** Stops playing and goes to `position`, or to the first stop after it. */
    seek(position) {
      clearInterval(this.playing);
      this.playing = undefined;
      this.position = this.stops[lowerBound(this.stops, position)] ?? this.run.last;
      this.render();
    }

    render() {
      const { run, position } = this;
      const world = run.at(position);
      this.width = this.lanes.clientWidth;
      const width = this.width || 600; // Folded away, the player has no width yet.
      this.view = frame(run, this, width);
      this.scrubber.value = position;
      this.buttons.play.textContent = this.playing ? "Pause" : "Play";
      // Not `disabled`: that would take the focus away, and the keys with it.
      for (const name of ["first", "back"]) this.buttons[name].ariaDisabled = position === 0;
      for (const name of ["forward", "last", "poll"]) this.buttons[name].ariaDisabled = position === run.last;
      this.clock.textContent = `step ${number(position)} of ${number(run.last)} · ${duration(run.timeAt(position))}`;
      this.sentence.className = `pbp-sentence${position === run.last && (run.lost.length || run.scene.crash) ? " pbp-lost" : ""}`;
      show(this.sentence, sentence(run, world, position));
      show(this.queues, run.workers && workerPanel(run, world, run.events[position - 1] ?? {}));
      show(this.lanes, drawLanes(run, this.view, position, width));
      show(this.caption, describeView(run, this.view));
      show(this.legend, legend(this.lanes));
      show(this.panels, panels(run, world, this.view, position));
      this.onMove();
    }
  }

  /** On a page of its own, the title names the run and the address the place: #scene=turns&step=12. */
  function ownThePage(player, program) {
    let scene;
    let timer;
    let address;
    const read = () => {
      const link = new URLSearchParams(location.hash.slice(1));
      const index = Math.max(player.runs.findIndex((run) => run.scene.slug === link.get("scene")), 0);
      clearTimeout(timer);
      address = undefined;
      scene = player.runs[index].scene;
      player.choose(index, Number.parseInt(link.get("step"), 10) || 0, player.runs[index].names.indexOf(link.get("task")));
    };
    const write = () => {
      clearTimeout(timer);
      if (address) history.replaceState(null, "", address);
    };
    player.onMove = () => {
      const { run, position, followed } = player;
      const link = new URLSearchParams({ scene: run.scene.slug, step: position });
      if (followed !== undefined) link.set("task", run.taskName(followed));
      if (run.scene !== scene) {
        write();
        history.pushState(null, "", `#${link}`);
      }
      [scene, address] = [run.scene, `#${link}`];
      document.title = scene.title === program ? program : `${scene.title} · ${program}`;
      clearTimeout(timer);
      timer = setTimeout(write, ADDRESS_DELAY_MS);
    };
    document.querySelector("h1").textContent = `A run of ${program}, poll by poll`;
    addEventListener("popstate", read);
    read();
    player.root.focus({ preventScroll: true });
  }

  for (const root of document.querySelectorAll(".pbp-player")) {
    try {
      const { run } = JSON.parse(root.querySelector("script").textContent);
      if (run?.version !== 1) throw new Error("it isn't in version 1 of the format");
      if (!run.scenes.length) throw new Error("it has no scenes");
      const scenes = run.scenes.filter((scene) => scene.events.length || scene.interrupted);
      const player = new Player(root, scenes.length ? scenes : run.scenes.slice(0, 1));
      if ("autofocus" in root.dataset) ownThePage(player, run.program);
    } catch (error) {
      show(root, html("div", "pbp-sentence pbp-lost", `This trace can't be played: ${error.message}.`));
    }
  }
})();
