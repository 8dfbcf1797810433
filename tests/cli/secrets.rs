//! Sensitive values, which no log, report or argument shows.

use std::io::{BufRead, BufReader, Write};

use crate::modules::{apply_with_stand_in, repository, sh, with_origin};
use crate::server::*;
use crate::support::*;

fn secret(text: impl Into<Value>) -> Value {
    json!({"__ptype": "Sensitive", "__pvalue": text.into()})
}

/// One run with all that can be logged, whose log and report must not have the word `hush`.
#[track_caller]
fn run_quietly(server: &Server, scratch: &Scratch, resources: Vec<Value>, code: i32) -> Ran {
    server.state().resources = resources;
    let ran = server.test(scratch, &["--debug"]).exits(code).never_says("hush");
    let report = server.reports().pop().unwrap().to_string();
    assert!(!report.contains("hush"), "{report}");
    ran
}

#[test]
fn no_part_of_a_sensitive_source_is_shown_whether_it_is_fetched_or_not() {
    let (server, scratch) = Server::with_node(&[]);
    server.on("/there/", "200 OK", "hush of the content");
    server.on("/file_metadata/", "404 Not Found", "");
    server.on("/file_content/", "404 Not Found", "Could not find file_content modules/m/hush");
    let web = format!("https://me:hush@localhost:{}", server.port);
    let mut resources = Vec::new();
    for (at, source) in [
        format!("{web}/there/hush?token=hushed"),
        format!("{web}/hush/gone?hush"),
        "http://127.0.0.1:1/hush?v=hush%20".into(),
        "puppet:///modules/m/hush".into(),
        scratch.path("hush"),
    ]
    .into_iter()
    .enumerate()
    {
        let path = |name: &str| scratch.write(&format!("{name}{at}"), "old");
        let (source, joined) = (secret(source), path("concat"));
        let archive = json!({"source": source, "provider": "ruby"});
        resources.extend([
            resource("File", &path("file"), json!({"source": source})),
            resource("Archive", &scratch.path(&format!("archive{at}")), archive),
            resource("Concat_file", &joined, json!({})),
            resource("Concat_fragment", &joined, json!({"target": joined, "source": source})),
        ]);
    }
    run_quietly(&server, &scratch, resources, 6);
    for name in ["file0", "archive0", "concat0"] {
        assert_eq!(scratch.read(name), "hush of the content");
    }
}

#[test]
fn a_secret_is_hidden_whichever_resource_prints_it() {
    let (server, scratch) = Server::with_node(&[]);
    let (settings, ini) = (scratch.path("settings"), scratch.write("ini", "level = 1\n"));
    let loud = json!({"cwd": scratch.root, "logoutput": true});
    let mut with_secret = loud.clone();
    with_secret["environment"] = json!(["OPEN=in the clear", secret("WORD=hushed")]);
    let content = secret("# Do not edit\nuser=root\npassword='hush'\nID=hush42\n");
    let resources = vec![
        shell("own", "echo -p$WORD; echo $OPEN; echo $WORD >word", with_secret),
        resource("File", &settings, json!({"content": content})),
        shell("other", "cat word; . ./settings; echo $password, $ID, user is $user", loud),
        resource(
            "Ini_setting",
            "a",
            json!({"path": ini, "setting": "a", "value": secret("hush7")}),
        ),
        resource("Ini_setting", "b", json!({"path": ini, "setting": "a", "value": "plain"})),
        resource("File", &scratch.write("old", "hushed\n"), json!({"content": "# Do not edit\n"})),
    ];
    run_quietly(&server, &scratch, resources, 2)
        .says("returns: in the clear")
        .says("[redacted], [redacted], user is root")
        .says("value changed [redacted] to plain")
        .says("-[redacted]\n+# Do not edit");
}

#[test]
fn a_secret_that_a_deferred_gives_is_hidden_too() {
    let (server, scratch) = Server::with_node(&[]);
    let read =
        json!({"__ptype": "Deferred", "name": "file", "arguments": [scratch.write("in", "hush1")]});
    let resources = vec![
        resource("File", &scratch.path("out"), json!({"content": secret(read)})),
        shell("print", "cat out", json!({"cwd": scratch.root, "logoutput": true})),
    ];
    run_quietly(&server, &scratch, resources, 2).says("returns: [redacted]");
}

#[test]
fn fragments_that_disagree_show_no_sensitive_key() {
    let (server, scratch) = Server::with_node(&[]);
    let path = scratch.path("joined");
    let mut resources = vec![resource("Concat_file", &path, json!({"format": "yaml"}))];
    for name in ["1", "2"] {
        let parameters = json!({"target": path, "content": secret(format!("hush: {name}"))});
        resources.push(resource("Concat_fragment", name, parameters));
    }
    run_quietly(&server, &scratch, resources, 4).says("different values for the key '[redacted]'");
}

#[test]
fn sensitive_options_reach_curl_through_its_input() {
    let scratch = Scratch::new();
    let options = json!(["--header", secret("Token: \"hush\""), "-ume:hush", "-kL"]);
    let parameters = json!({"source": "http://node.test/a", "download_options": options});
    let script = format!(r#"echo "$*" >{}; cat >"$7""#, scratch.path("arguments"));
    let resources = [resource("Archive", &scratch.path("a"), parameters)];
    apply_with_stand_in(&scratch, "curl", &script, &resources).exits(2);
    assert!(!scratch.read("arguments").contains("hush"));
    assert!(scratch.read("a").ends_with("--header \"Token: \\\"hush\\\"\"\n-u \"me:hush\"\n-kL\n"));
}

/// Serves the scratch folder to `me:hush@1`, as git's plain HTTP protocol needs it.
fn guarded_web(scratch: &Scratch) -> String {
    let root = scratch.root.clone();
    listen(move |mut stream| {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let Some(path) = head.first().and_then(|it| it.split([' ', '?']).nth(1)) else {
            return;
        };
        let is_known = head.iter().any(|line| line.ends_with("Basic bWU6aHVzaEAx"));
        let (status, body) = match std::fs::read(root.join(&path[1..])) {
            _ if !is_known => ("401 No\r\nWWW-Authenticate: Basic realm=\"r\"", Vec::new()),
            Ok(body) => ("200 OK", body),
            Err(_) => ("404 No", Vec::new()),
        };
        let length = body.len();
        let head = format!("HTTP/1.0 {status}\r\nContent-Length: {length}\r\n\r\n");
        let _ = stream.write_all(&[head.into_bytes(), body].concat());
    })
}

#[test]
fn a_repositorys_password_is_in_the_arguments_of_no_git() {
    let scratch = with_origin();
    sh(&scratch, "git -C origin update-server-info");
    let place = format!("127.0.0.1:{}/origin/.git", guarded_web(&scratch));
    let apply = |source: Value| -> Ran {
        let resources = repository(&scratch, json!({"ensure": "latest", "source": source}));
        let mut command = scratch.apply_command(&resources, &["--debug"]);
        // git lists there each program that it is or starts.
        command.env("GIT_TRACE", scratch.path("trace")).output().unwrap().into()
    };
    let url = format!("http://me:hush%401@{place}");
    apply(format!("http://me:hush@{place}").into()).exits(4).never_says("hush");
    apply(url.clone().into()).exits(2).never_says("hush");
    sh(&scratch, "cd origin; echo 2 >f; git commit -qam 2; git update-server-info");
    apply(secret(url.clone())).exits(2).never_says("hush").never_says(&place);
    sh(&scratch, &format!("git -C copy remote set-url origin http://me:stale@{place}"));
    apply(secret(url.clone())).exits(2).never_says("hush");
    apply(secret(url.clone())).exits(0);
    assert_eq!(sh(&scratch, "cd copy; cat f; git remote get-url origin"), format!("2\n{url}\n"));

    // git takes a transport's name before a URL, and cannot use the other two spellings.
    for (source, code, words) in [
        (format!("http::{url}"), 2, "ensure"),
        (format!("HTTP://me:hush%401@{place}"), 4, "remote-HTTP"),
        (format!("http://me:hush/1@{place}"), 4, "write it as %2F"),
    ] {
        sh(&scratch, "rm -rf copy");
        apply(source.into()).exits(code).says(words).never_says("hush");
    }
    let trace = scratch.read("trace");
    assert!(trace.contains("remote-http") && !trace.contains("hush"), "{trace}");
}

#[test]
fn a_sensitive_repository_is_named_in_no_argument_or_error() {
    let scratch = with_origin();
    sh(&scratch, "mv origin 'hush#a=b'");
    let real = sh(&scratch, "command -v git");
    let spy = format!(r#"echo "$*" >>{}; exec {} "$@""#, scratch.path("arguments"), real.trim());
    for (name, code) in [("hush/gone", 4), ("hush#a=b", 2), ("hush#a=b", 0)] {
        let parameters = json!({"ensure": "latest", "source": secret(scratch.path(name))});
        let resources = repository(&scratch, parameters);
        apply_with_stand_in(&scratch, "git", &spy, &resources).exits(code).never_says("hush");
    }
    assert!(!scratch.read("arguments").contains("hush"));
    assert_eq!(scratch.read("copy/f"), "1\n");
}
