/* What the drills need of a Windows program, and Wine's own cannot do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static void touch(const char *path) {
  fclose(fopen(path, "a"));
}

/* control SERVICE CODE: sends a control (0 only asks), and prints the state and the checkpoint. */
static int control(const char *name, DWORD code) {
  SERVICE_STATUS status;
  SC_HANDLE service = OpenServiceA(OpenSCManagerA(NULL, NULL, SC_MANAGER_CONNECT), name, SERVICE_ALL_ACCESS);
  if (!(code ? ControlService(service, code, &status) : QueryServiceStatus(service, &status))) return 1;
  printf("%lu %lu", status.dwCurrentState, status.dwCheckPoint);
  return 0;
}

/* flicker SERVICE: stops it at the first moment that it lets us, and prints the state that it was in. */
static DWORD WINAPI start_service(void *service) {
  return StartServiceA(service, 0, NULL);
}

static int flicker(const char *name) {
  SERVICE_STATUS before, after;
  SC_HANDLE manager = OpenSCManagerA(NULL, NULL, SC_MANAGER_CONNECT), service = OpenServiceA(manager, name, SERVICE_ALL_ACCESS);
  CreateThread(NULL, 0, start_service, OpenServiceA(manager, name, SERVICE_ALL_ACCESS), 0, NULL);
  while (!QueryServiceStatus(service, &before) || !ControlService(service, SERVICE_CONTROL_STOP, &after)) Sleep(1);
  printf("%lu", before.dwCurrentState);
  return 0;
}

static int count_inherited_handles(void) {
  int count = 0;
  for (ULONG_PTR handle = 4; handle < 4096; handle += 4) {
    DWORD flags;
    count += GetHandleInformation((HANDLE)handle, &flags) && (flags & HANDLE_FLAG_INHERIT);
  }
  return count;
}

/* Starts a command line, which inherits a handle that is none of its business. */
static int start(char *line, BOOL waits) {
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
  STARTUPINFOA startup = {sizeof startup};
  PROCESS_INFORMATION process;
  DWORD code = 0;
  CreateEventA(&inherited, FALSE, FALSE, NULL);
  if (!CreateProcessA(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &process)) return 1;
  if (waits && WaitForSingleObject(process.hProcess, INFINITE) == WAIT_OBJECT_0) GetExitCodeProcess(process.hProcess, &code);
  return code;
}

static SERVICE_STATUS_HANDLE own_service;

static void report(DWORD state) {
  SERVICE_STATUS status = {SERVICE_WIN32_OWN_PROCESS, state, SERVICE_ACCEPT_STOP};
  SetServiceStatus(own_service, &status);
}

static void WINAPI obey(DWORD code) {
  report(code == SERVICE_CONTROL_STOP ? SERVICE_STOPPED : SERVICE_RUNNING);
}

static void WINAPI serve(DWORD count, char **words) {
  FILE *starts = fopen("C:\\w\\starts", "ab");
  fputs("started\n", starts);
  fclose(starts);
  own_service = RegisterServiceCtrlHandlerA(words[0], obey);
  report(SERVICE_RUNNING);
}

int main(int count, char **words) {
  const char *verb = count > 1 ? words[1] : "";
  if (!strcmp(verb, "control")) return control(words[2], atoi(words[3]));
  if (!strcmp(verb, "flicker")) return flicker(words[2]);
  if (!strcmp(verb, "start")) return start(words[2], FALSE);
  if (!strcmp(verb, "run")) return start(words[2], TRUE);
  if (!strcmp(verb, "handles")) return printf("%d handles", count_inherited_handles()) < 0;
  if (!strcmp(verb, "service")) return !StartServiceCtrlDispatcherA((SERVICE_TABLE_ENTRYA[]){{"", serve}, {0}});
  if (!strcmp(verb, "words")) {
    for (int at = 2; at < count; at++) printf("<%s>", words[at]);
    return 0;
  }
  /* hold NAME: makes C:\w\NAME-began, waits for NAME-go, and makes NAME-ended. */
  if (!strcmp(verb, "hold")) {
    char path[3][MAX_PATH];
    for (int at = 0; at < 3; at++) sprintf(path[at], "C:\\w\\%s-%s", words[2], (char *[]){"began", "go", "ended"}[at]);
    touch(path[0]);
    while (GetFileAttributesA(path[1]) == INVALID_FILE_ATTRIBUTES) Sleep(20);
    touch(path[2]);
    return 0;
  }
  /* As a stand-in for PowerShell, which Wine lacks, it shows its script. */
  if (!strcmp(verb, "-NoProfile")) {
    for (int letter; (letter = getchar()) != EOF;) putchar(letter);
    return 7;
  }
  return 2;
}
