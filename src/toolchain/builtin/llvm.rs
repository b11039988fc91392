//! LLVM's C interface. It has no assembler, so a kernel goes in as a module's inline assembly.
#![expect(unsafe_code, reason = "the boundary with LLVM")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulonglong, c_void};
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Result, bail};
use libloading::Library;

type Handle = *mut c_void;
type Text = *const c_char;

const TRIPLE: &CStr = c"amdgcn-amd-amdhsa";
const VERSION_FLAG: &CStr = c"amdhsa_code_object_version";
const RELOCATION_PIC: c_int = 2;
const OBJECT_FILE: c_int = 1;
const SEVERITY_ERROR: c_int = 0;
const SEVERITY_WARNING: c_int = 1;

macro_rules! interface {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case, reason = "LLVM's own names")]
        pub struct Llvm {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Llvm {
            fn bind(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of llvm-c's headers, which are stable across
                // versions.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

interface! {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUDisassembler();
    LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    LLVMDisposeMessage(*mut c_char);
    LLVMContextCreate() -> Handle;
    LLVMContextDispose(Handle);
    LLVMContextSetDiagnosticHandler(Handle, extern "C" fn(Handle, Handle), Handle);
    LLVMGetDiagInfoDescription(Handle) -> *mut c_char;
    LLVMGetDiagInfoSeverity(Handle) -> c_int;
    LLVMModuleCreateWithNameInContext(Text, Handle) -> Handle;
    LLVMSetTarget(Handle, Text);
    LLVMSetModuleInlineAsm2(Handle, Text, usize);
    LLVMAddModuleFlag(Handle, c_int, Text, usize, Handle);
    LLVMInt32TypeInContext(Handle) -> Handle;
    LLVMConstInt(Handle, c_ulonglong, c_int) -> Handle;
    LLVMValueAsMetadata(Handle) -> Handle;
    LLVMGetTargetFromTriple(Text, *mut Handle, *mut *mut c_char) -> c_int;
    LLVMCreateTargetMachine(Handle, Text, Text, Text, c_int, c_int, c_int) -> Handle;
    LLVMDisposeTargetMachine(Handle);
    LLVMTargetMachineEmitToMemoryBuffer(
        Handle, Handle, c_int, *mut *mut c_char, *mut Handle
    ) -> c_int;
    LLVMGetBufferStart(Handle) -> *const u8;
    LLVMGetBufferSize(Handle) -> usize;
    LLVMCreateMemoryBufferWithContentsOfFile(Text, *mut Handle, *mut *mut c_char) -> c_int;
    LLVMDisposeMemoryBuffer(Handle);
    LLVMCreateDisasmCPUFeatures(Text, Text, Text, Handle, c_int, Handle, Handle) -> Handle;
    LLVMDisasmInstruction(Handle, *const u8, u64, u64, *mut u8, usize) -> usize;
    LLVMDisasmDispose(Handle);
}

struct Listener<'a> {
    llvm: &'a Llvm,
    saw_error: bool,
}

/// Prints a diagnostic as clang would, so that one reader serves both toolchains.
extern "C" fn print_diagnostic(diagnostic: Handle, listener: Handle) {
    // SAFETY: `listener` is the one that `assemble` registered and does not touch while LLVM runs.
    let listener = unsafe { &mut *listener.cast::<Listener<'_>>() };
    let llvm = listener.llvm;
    // SAFETY: `diagnostic` is live during this call, and its description is ours to free.
    let description = unsafe { llvm.take_message((llvm.LLVMGetDiagInfoDescription)(diagnostic)) };
    // SAFETY: `diagnostic` is live during this call.
    let severity = unsafe { (llvm.LLVMGetDiagInfoSeverity)(diagnostic) };
    listener.saw_error |= severity == SEVERITY_ERROR;
    let word = match severity {
        SEVERITY_ERROR => "error",
        SEVERITY_WARNING => "warning",
        _ => "note",
    };
    let (location, text) = match description.split_once(": ") {
        Some((location, text)) if is_location(location) => (location, text),
        _ => ("<unknown>:0", description.as_str()),
    };
    eprintln!("{location}: {word}: {}", text.trim_end());
}

/// Whether `text` has the form `file:line` or `file:line:column`.
fn is_location(text: &str) -> bool {
    text.contains(':') && text.ends_with(|c: char| c.is_ascii_digit())
}

impl Llvm {
    /// The name that LLVM prints for the kernel's own text.
    pub const INLINE_NAME: &str = "<inline asm>";

    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: this is the Rust toolchain's own LLVM. It is never unloaded, so its functions
        // stay valid.
        unsafe {
            let llvm = Self::bind(Box::leak(Box::new(Library::new(path)?)))?;
            (llvm.LLVMInitializeAMDGPUTargetInfo)();
            (llvm.LLVMInitializeAMDGPUTarget)();
            (llvm.LLVMInitializeAMDGPUTargetMC)();
            (llvm.LLVMInitializeAMDGPUAsmParser)();
            (llvm.LLVMInitializeAMDGPUAsmPrinter)();
            (llvm.LLVMInitializeAMDGPUDisassembler)();
            Ok(llvm)
        }
    }

    /// # Safety
    /// `message` is null, or a string from LLVM that nothing else frees.
    unsafe fn take_message(&self, message: *mut c_char) -> String {
        if message.is_null() {
            return String::new();
        }
        // SAFETY: by the caller's promise.
        unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.LLVMDisposeMessage)(message);
            text
        }
    }

    /// The caller must dispose of the machine.
    fn target_machine(&self, processor: &str, features: &str) -> Result<Handle> {
        let processor = CString::new(processor)?;
        let features = CString::new(features)?;
        let mut target = null_mut();
        let mut error = null_mut();
        // SAFETY: the strings outlive the calls, and `target` is used only once it has been set.
        unsafe {
            if (self.LLVMGetTargetFromTriple)(TRIPLE.as_ptr(), &raw mut target, &raw mut error) != 0
            {
                bail!(self.take_message(error));
            }
            Ok((self.LLVMCreateTargetMachine)(
                target,
                TRIPLE.as_ptr(),
                processor.as_ptr(),
                features.as_ptr(),
                0,
                RELOCATION_PIC,
                0,
            ))
        }
    }

    /// An unknown processor only makes LLVM print a line and go on, so it has to be asked first.
    pub fn print_version_and_processors(&self) -> Result<()> {
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: the pointers are to live integers, and the machine is disposed of once.
        unsafe {
            (self.LLVMGetVersion)(&raw mut major, &raw mut minor, &raw mut patch);
            eprintln!("LLVM {major}.{minor}.{patch}");
            (self.LLVMDisposeTargetMachine)(self.target_machine("help", "")?);
        }
        Ok(())
    }

    pub fn disassembler(&self, processor: &str, features: &str) -> Result<Disassembler<'_>> {
        let name = CString::new(processor)?;
        let features = CString::new(features)?;
        // SAFETY: the strings outlive the call, and the callbacks may be null.
        let handle = unsafe {
            (self.LLVMCreateDisasmCPUFeatures)(
                TRIPLE.as_ptr(),
                name.as_ptr(),
                features.as_ptr(),
                null_mut(),
                0,
                null_mut(),
                null_mut(),
            )
        };
        if handle.is_null() {
            bail!("LLVM has no disassembler for {processor}");
        }
        Ok(Disassembler { llvm: self, handle })
    }

    /// Makes LLVM open a file in the way that it opens an include. It does not matter whether
    /// there is one.
    pub fn try_to_open(&self, name: &str) -> Result<()> {
        let name = CString::new(name)?;
        let mut buffer = null_mut();
        let mut error = null_mut();
        // SAFETY: the string outlives the call, which sets either the buffer or the message.
        unsafe {
            if (self.LLVMCreateMemoryBufferWithContentsOfFile)(
                name.as_ptr(),
                &raw mut buffer,
                &raw mut error,
            ) == 0
            {
                (self.LLVMDisposeMemoryBuffer)(buffer);
            } else {
                self.take_message(error);
            }
        }
        Ok(())
    }

    /// Returns the object, or `None` if there were errors. Those go to stderr.
    pub fn assemble(
        &self,
        source: &[u8],
        processor: &str,
        features: &str,
        code_object_version: u8,
    ) -> Result<Option<Vec<u8>>> {
        let machine = self.target_machine(processor, features)?;
        let mut listener = Listener {
            llvm: self,
            saw_error: false,
        };
        // SAFETY: every handle is used between its creation and its disposal, the context owns
        // the module, and `listener` outlives the context.
        let object = unsafe {
            let context = (self.LLVMContextCreate)();
            (self.LLVMContextSetDiagnosticHandler)(
                context,
                print_diagnostic,
                (&raw mut listener).cast(),
            );
            let module = (self.LLVMModuleCreateWithNameInContext)(c"".as_ptr(), context);
            (self.LLVMSetTarget)(module, TRIPLE.as_ptr());
            let version = (self.LLVMConstInt)(
                (self.LLVMInt32TypeInContext)(context),
                c_ulonglong::from(code_object_version) * 100,
                0,
            );
            (self.LLVMAddModuleFlag)(
                module,
                0,
                VERSION_FLAG.as_ptr(),
                VERSION_FLAG.count_bytes(),
                (self.LLVMValueAsMetadata)(version),
            );
            (self.LLVMSetModuleInlineAsm2)(module, source.as_ptr().cast(), source.len());
            let object = self.emit_object(machine, module);
            (self.LLVMContextDispose)(context);
            (self.LLVMDisposeTargetMachine)(machine);
            object
        };
        // LLVM makes an object even after errors.
        if listener.saw_error {
            return Ok(None);
        }
        Ok(object)
    }

    /// # Safety
    /// Both handles are live.
    unsafe fn emit_object(&self, machine: Handle, module: Handle) -> Option<Vec<u8>> {
        let mut buffer = null_mut();
        let mut error = null_mut();
        // SAFETY: the call sets either the buffer or the message, and the buffer is copied before
        // it is disposed of.
        unsafe {
            let status = (self.LLVMTargetMachineEmitToMemoryBuffer)(
                machine,
                module,
                OBJECT_FILE,
                &raw mut error,
                &raw mut buffer,
            );
            if status != 0 {
                eprintln!("error: {}", self.take_message(error));
                return None;
            }
            let start = (self.LLVMGetBufferStart)(buffer);
            let size = (self.LLVMGetBufferSize)(buffer);
            let object = std::slice::from_raw_parts(start, size).to_vec();
            (self.LLVMDisposeMemoryBuffer)(buffer);
            Some(object)
        }
    }
}

pub struct Disassembler<'a> {
    llvm: &'a Llvm,
    handle: Handle,
}

impl Disassembler<'_> {
    /// The text and size of the instruction that `code` starts with.
    pub fn decode(&self, code: &[u8]) -> Option<(String, usize)> {
        let mut text = [0; 512];
        // SAFETY: the handle is live, and both buffers have the lengths that are passed with them.
        let size = unsafe {
            (self.llvm.LLVMDisasmInstruction)(
                self.handle,
                code.as_ptr(),
                code.len() as u64,
                0,
                text.as_mut_ptr(),
                text.len(),
            )
        };
        if size == 0 {
            return None;
        }
        let text = CStr::from_bytes_until_nul(&text).ok()?;
        Some((text.to_string_lossy().trim().to_owned(), size))
    }
}

impl Drop for Disassembler<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the handle.
        unsafe { (self.llvm.LLVMDisasmDispose)(self.handle) }
    }
}
