//! A key-value server on Tokio, as a peer for the benchmark: SET, GET and PING in RESP2.
//! Like ours it has a task for each client, one lock for each batch, and one write for its replies.

use std::collections::HashMap;
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::process::exit;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;
use tokio::signal::unix::{signal, SignalKind};
use tokio::time::sleep;

const READ_BYTES: usize = 16 << 10;
const LONGEST: usize = 64 << 20;

type Store = HashMap<Vec<u8>, Vec<u8>>;

/// Why no command was found.
enum Stop {
    TooLittle,
    Malformed,
}

/// Takes a line such as "$12\r\n" off the front of `input`.
fn take_length(input: &mut &[u8], kind: u8) -> Result<usize, Stop> {
    if *input.first().ok_or(Stop::TooLittle)? != kind {
        return Err(Stop::Malformed);
    }
    let mut length = 0;
    for (at, &byte) in input.iter().enumerate().skip(1) {
        match byte {
            b'0'..=b'9' if length <= LONGEST => length = length * 10 + usize::from(byte - b'0'),
            b'\r' if at > 1 && length <= LONGEST => {
                *input = input.get(at + 2..).ok_or(Stop::TooLittle)?;
                return Ok(length);
            }
            _ => return Err(Stop::Malformed),
        }
    }
    Err(Stop::TooLittle)
}

/// Finds an array of strings at the start of `input`, without a copy. Returns what follows it.
fn parse<'a>(mut input: &'a [u8], words: &mut Vec<&'a [u8]>) -> Result<&'a [u8], Stop> {
    words.clear();
    for _ in 0..take_length(&mut input, b'*')? {
        let length = take_length(&mut input, b'$')?;
        let rest = input.get(length + 2..).ok_or(Stop::TooLittle)?;
        words.push(&input[..length]);
        input = rest;
    }
    Ok(input)
}

fn run_command(words: &[&[u8]], store: &mut Store, replies: &mut Vec<u8>) -> io::Result<()> {
    match *words {
        [name, key] if name.eq_ignore_ascii_case(b"GET") => match store.get(key) {
            Some(value) => {
                write!(replies, "${}\r\n", value.len())?;
                replies.extend_from_slice(value);
                replies.extend_from_slice(b"\r\n");
            }
            None => replies.extend_from_slice(b"$-1\r\n"),
        },
        [name, key, value] if name.eq_ignore_ascii_case(b"SET") => {
            match store.get_mut(key) {
                Some(old) => value.clone_into(old), // Saves both allocations.
                None => drop(store.insert(key.to_vec(), value.to_vec())),
            }
            replies.extend_from_slice(b"+OK\r\n");
        }
        [name] if name.eq_ignore_ascii_case(b"PING") => replies.extend_from_slice(b"+PONG\r\n"),
        _ => replies.extend_from_slice(b"-ERR unknown command\r\n"),
    }
    Ok(())
}

/// Runs the commands that are whole in `input`, and removes them.
fn run_batch(input: &mut Vec<u8>, store: &Mutex<Store>, replies: &mut Vec<u8>) -> io::Result<Stop> {
    let mut words = Vec::new();
    let mut rest = input.as_slice();
    let mut store = store.lock().unwrap();
    let stop = loop {
        match parse(rest, &mut words) {
            Ok(after) => rest = after,
            Err(stop) => break stop,
        }
        run_command(&words, &mut store, replies)?;
    };
    drop(store);
    let used = input.len() - rest.len();
    input.drain(..used);
    Ok(stop)
}

async fn serve(mut stream: TcpStream, store: Arc<Mutex<Store>>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut input = Vec::new();
    let mut replies = Vec::new();
    loop {
        // With room to spare a read is short, and Tokio then skips the one that says EAGAIN.
        input.reserve(READ_BYTES);
        if stream.read_buf(&mut input).await? == 0 {
            return Ok(());
        }
        let stop = run_batch(&mut input, &store, &mut replies)?;
        stream.write_all(&replies).await?;
        replies.clear();
        if let Stop::Malformed = stop {
            return stream.write_all(b"-ERR Protocol error\r\n").await;
        }
    }
}

async fn accept_loop(listener: TcpListener) {
    let store = Arc::new(Mutex::new(Store::new()));
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(serve(stream, Arc::clone(&store)))),
            Err(_) => sleep(Duration::from_millis(10)).await, // Out of descriptors: don't spin.
        }
    }
}

fn main() -> io::Result<()> {
    let (mut port, mut workers) = (6380, 3);
    let mut args = std::env::args().skip(1);
    while let Some(flag) = args.next() {
        let number = args.next().and_then(|text| text.parse::<u16>().ok());
        match (flag.as_str(), number) {
            ("--port", Some(n)) => port = n,
            ("--workers", Some(n @ 1..=1024)) => workers = n.into(),
            _ => {
                eprintln!("bad flag or value: {flag}\nflags: --port N --workers N");
                exit(2)
            }
        }
    }
    let runtime = Builder::new_multi_thread()
        .worker_threads(workers)
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let port = listener.local_addr()?.port();
        println!("Key-value server listening on port {port}");
        tokio::spawn(accept_loop(listener));
        interrupt.recv().await;
        Ok(())
    })
}
