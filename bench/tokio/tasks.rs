//! The workloads of bench/scheduler/workloads.h on Tokio, function for function.

use std::future::Future;
use std::process::exit;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Builder;
use tokio::spawn;
use tokio::sync::mpsc::{channel, Receiver, Sender};
use tokio::task::{yield_now, JoinHandle};

const USAGE: &str =
    "flags: --workload spawn|yield|round-trip|uneven|wake|wake-outside --workers N --operations N";
const CROWD: u64 = 100;

fn scramble(mut bits: u64, steps: u64) -> u64 {
    for _ in 0..steps {
        bits = (bits ^ (bits >> 29)).wrapping_mul(0x9e3779b97f4a7c15);
    }
    bits
}

async fn sum_of(handles: Vec<JoinHandle<u64>>) -> u64 {
    let mut sum = 0u64;
    for handle in handles {
        sum = sum.wrapping_add(handle.await.unwrap());
    }
    sum
}

async fn in_batches<F>(tasks: u64, batch: u64, task: fn(u64) -> F) -> u64
where
    F: Future<Output = u64> + Send + 'static,
{
    let mut sum = 0u64;
    for first in (0..tasks).step_by(batch as usize) {
        let numbers = first..tasks.min(first + batch);
        let handles = numbers.map(|i| spawn(task(i))).collect();
        sum = sum.wrapping_add(sum_of(handles).await);
    }
    sum
}

async fn spawns(operations: u64) -> u64 {
    in_batches(operations, 10_000, |i| async move { i }).await
}

async fn uneven(operations: u64) -> u64 {
    let task = |i: u64| async move { scramble(1, 1000 << (i % 7)) };
    in_batches(operations, 200, task).await
}

async fn yielder(times: u64) -> u64 {
    let mut yielded = 0;
    while yielded < times {
        yield_now().await;
        yielded += 1;
    }
    yielded
}

async fn yields(operations: u64) -> u64 {
    let handles = (0..CROWD).map(|_| spawn(yielder(operations / CROWD)));
    sum_of(handles.collect()).await
}

async fn ping(out: Sender<u64>, mut replies: Receiver<u64>, trips: u64) -> u64 {
    let mut number = 0;
    for _ in 0..trips {
        out.send(number).await.unwrap();
        number = replies.recv().await.unwrap();
    }
    number
}

async fn pong(out: Sender<u64>, mut numbers: Receiver<u64>) -> u64 {
    while let Some(number) = numbers.recv().await {
        out.send(number + 1).await.unwrap();
    }
    0
}

async fn round_trips(operations: u64) -> u64 {
    let mut handles = Vec::new();
    for _ in 0..CROWD {
        let (there, back) = (channel(1), channel(1));
        handles.push(spawn(ping(there.0, back.1, operations / CROWD)));
        handles.push(spawn(pong(back.0, there.1)));
    }
    sum_of(handles).await
}

async fn keep_busy(done: Arc<AtomicBool>) -> u64 {
    let mut bits = 1;
    while !done.load(SeqCst) {
        bits = scramble(bits, 250);
        yield_now().await;
    }
    bits
}

async fn send_times(out: Sender<Instant>, mut heard: Receiver<()>, times: u64) -> u64 {
    for _ in 0..times {
        yield_now().await;
        out.send(Instant::now()).await.unwrap();
        heard.recv().await;
    }
    times
}

fn send_times_from_outside(out: Sender<Instant>, mut heard: Receiver<()>, times: u64) {
    for _ in 0..times {
        std::thread::sleep(Duration::from_micros(100));
        out.blocking_send(Instant::now()).unwrap();
        heard.blocking_recv();
    }
}

async fn wakes(operations: u64, outside: bool) -> (u64, Vec<Duration>) {
    let done = Arc::new(AtomicBool::new(false));
    let mut others: Vec<_> = (0..CROWD).map(|_| spawn(keep_busy(done.clone()))).collect();

    let (out, mut times) = channel(1);
    let (tell, heard) = channel(1);
    if outside {
        std::thread::spawn(move || send_times_from_outside(out, heard, operations));
    } else {
        others.push(spawn(send_times(out, heard, operations)));
    }

    let mut waits = Vec::with_capacity(operations as usize);
    for _ in 0..operations {
        let sent: Instant = times.recv().await.unwrap();
        waits.push(sent.elapsed());
        tell.send(()).await.unwrap();
    }
    done.store(true, SeqCst);
    sum_of(others).await;
    (waits.len() as u64, waits)
}

async fn root_task(workload: String, operations: u64) -> (u64, Vec<Duration>) {
    match workload.as_str() {
        "spawn" => (spawns(operations).await, Vec::new()),
        "yield" => (yields(operations).await, Vec::new()),
        "round-trip" => (round_trips(operations).await, Vec::new()),
        "uneven" => (uneven(operations).await, Vec::new()),
        "wake" => wakes(operations, false).await,
        "wake-outside" => wakes(operations, true).await,
        _ => refuse("--workload"),
    }
}

fn refuse(flag: &str) -> ! {
    eprintln!("bad flag or value: {flag}\n{USAGE}");
    exit(2)
}

fn main() -> std::io::Result<()> {
    let (mut workload, mut workers, mut operations) = ("spawn".to_string(), 2, 1000);
    let mut args = std::env::args().skip(1);
    while let Some(flag) = args.next() {
        let value = args.next().unwrap_or_default();
        match (flag.as_str(), value.parse::<u64>()) {
            ("--workload", _) => workload = value,
            ("--workers", Ok(n @ 1..=1024)) => workers = n as usize,
            ("--operations", Ok(n @ 1..=1_000_000_000)) => operations = n,
            _ => refuse(&flag),
        }
    }

    let runtime = Builder::new_multi_thread()
        .worker_threads(workers)
        .enable_all()
        .build()?;
    let began = Instant::now();
    let (sum, waits) = runtime.block_on(runtime.spawn(root_task(workload, operations)))?;
    let elapsed = began.elapsed();

    println!("sum: {sum}\nns: {}", elapsed.as_nanos());
    if !waits.is_empty() {
        let each: Vec<_> = waits.iter().map(|w| w.as_nanos().to_string()).collect();
        println!("waits: {}", each.join(" "));
    }
    Ok(())
}
