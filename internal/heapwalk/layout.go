package heapwalk

import (
	"fmt"
	"strings"

	"github.com/whet/whet/internal/heapwalk/debuginfo"
)

const (
	wordSize = debuginfo.WordSize
	pageSize = 8192 // of the runtime's heap
)

// A field is an integer or a pointer in one of the runtime's structs. A field
// of a global has the address as its offset, and is read with a base of 0.
type field struct{ offset, size uint64 }

func (f field) read(m memory, base uint64) uint64 { return readUint(m, base+f.offset, f.size) }

// A sliceField is the field of a slice's first word.
type sliceField struct{ field }

func (f sliceField) slice(m memory, base uint64) (address, length uint64) {
	return readUint(m, base+f.offset, wordSize), readUint(m, base+f.offset+wordSize, wordSize)
}

// A layout says where the runtime of one binary keeps things. All of it comes
// from that binary's DWARF, and the names are the runtime's own.
type layout struct {
	allspans, allgs, allp sliceField
	heapMarked            field
	memProfileRate        field
	queues                []queueLayout

	module struct {
		data, edata, bss, ebss, dataMask, bssMask field
		text, types, rodata, gofunc, next         field
		funcnametab, cutab, filetab, pctab        sliceField
		pclntable, ftab                           sliceField
	}
	span struct {
		startAddr, npages, elemsize, nelems, class, state   field
		freeIndexForScan, allocBits, largeType, specials    field
		inUse, maxSizeWithoutHeader, inlineMarkBits, header uint64
	}
	special struct {
		next, offset, kind, bucket field
		size, finalizer, profile   uint64
		sizes                      map[uint64]uint64 // of the kinds that hold pointers to the heap
	}
	bucket struct {
		nstk field
		size uint64
	}
	g struct {
		lo, hi, status, m, deferred, panicking    field
		sp, pc, lr, ctxt, syscallsp, syscallpc    field
		vdsoSP, vdsoPC                            field // of its m
		deferFn, deferLink                        field
		scanBit, running, idle, dead, deadOrExtra uint64
	}
	function struct {
		nameOff, args, pcsp, pcfile, pcln, npcdata, cuOffset, flag, nfuncdata field
		objectOff, objectSize, objectPtrBytes, objectMask                     field // of a stackObjectRecord
		objectRecordSize, topFrame                                            uint64
		stackMapIndex, argsMaps, localsMaps, stackObjects                     uint64
	}
	rtype struct {
		size, ptrBytes, tflag, kind, gcData, itabType field
		elem, fieldType, fieldOffset                  field
		fields                                        sliceField
		fieldSize, maskOnDemand, directInterface      uint64
	}
}

// A queueLayout is a list of blocks of finalizers or cleanups that are due to run.
type queueLayout struct {
	name        string
	first, next field
	size        uint64
}

// A layoutReader looks names up, and keeps those that it cannot find.
type layoutReader struct {
	info    *debuginfo.Info
	bias    uint64
	globals map[string]debuginfo.Global
	missing []string
}

func readLayout(info *debuginfo.Info, bias uint64) (*layout, error) {
	r := &layoutReader{info: info, bias: bias, globals: map[string]debuginfo.Global{}}
	for _, g := range info.Globals {
		if name, ok := strings.CutPrefix(g.Name, "runtime."); ok {
			r.globals[name] = g
		}
	}
	l := &layout{
		allspans: sliceField{r.global("mheap_.allspans")}, allgs: sliceField{r.global("allgs")}, allp: sliceField{r.global("allp")},
		heapMarked: r.global("gcController.heapMarked"), memProfileRate: r.global("MemProfileRate"),
	}
	r.readModule(l)
	r.readSpan(l)
	r.readSpecials(l)
	r.readGoroutine(l)
	r.readFunction(l)
	r.readType(l)
	if page := r.constant("runtime.pageSize"); page != pageSize {
		r.missing = append(r.missing, "pages of 8 KiB")
	}
	if len(r.missing) > 0 {
		return nil, fmt.Errorf("its runtime is not laid out as whet expects (it lacks %s); build it with a released Go toolchain, or upgrade whet", strings.Join(r.missing, ", "))
	}
	return l, nil
}

func (r *layoutReader) readModule(l *layout) {
	m := &l.module
	f := func(name string) field { return r.global("firstmoduledata." + name) }
	m.data, m.edata, m.bss, m.ebss = f("data"), f("edata"), f("bss"), f("ebss")
	m.dataMask, m.bssMask = f("gcdatamask.bytedata"), f("gcbssmask.bytedata")
	m.text, m.types, m.rodata, m.gofunc, m.next = f("text"), f("types"), f("rodata"), f("gofunc"), f("next")
	m.funcnametab.field, m.cutab.field, m.filetab.field, m.pctab.field = f("funcnametab"), f("cutab"), f("filetab"), f("pctab")
	m.pclntable.field, m.ftab.field = f("pclntable"), f("ftab")
}

func (r *layoutReader) readSpan(l *layout) {
	s, f := &l.span, r.fields("runtime.mspan")
	s.startAddr, s.npages, s.elemsize, s.nelems, s.class, s.state = f("startAddr"), f("npages"), f("elemsize"), f("nelems"), f("spanclass"), f("state")
	s.freeIndexForScan, s.allocBits, s.largeType, s.specials = f("freeIndexForScan"), f("allocBits"), f("largeType"), f("specials")
	s.inUse = r.constant("runtime.mSpanInUse")
	s.maxSizeWithoutHeader, s.header = r.constant("runtime.minSizeForMallocHeader"), r.constant("runtime.mallocHeaderSize")
	// Only the Green Tea collector has these. Each span's count of objects confirms the size.
	if t := r.info.Named("runtime.spanInlineMarkBits"); t != nil {
		s.inlineMarkBits = t.Size
	}
}

func (r *layoutReader) readSpecials(l *layout) {
	s, f := &l.special, r.fields("runtime.special")
	s.next, s.offset, s.kind, s.size = f("next"), f("offset"), f("kind"), r.size("runtime.special")
	s.finalizer, s.profile = r.constant("runtime._KindSpecialFinalizer"), r.constant("runtime._KindSpecialProfile")
	s.bucket = r.fields("runtime.specialprofile")("b")
	s.sizes = map[uint64]uint64{
		s.finalizer: r.size("runtime.specialfinalizer"),
		r.constant("runtime._KindSpecialCleanup"):    r.size("runtime.specialCleanup"),
		r.constant("runtime._KindSpecialWeakHandle"): r.size("runtime.specialWeakHandle"),
	}
	l.bucket.nstk, l.bucket.size = r.fields("runtime.bucket")("nstk"), r.size("runtime.bucket")

	block := "runtime.finBlock"
	if r.info.Named(block) == nil {
		block = "runtime.finblock" // before Go 1.25
	}
	l.queues = []queueLayout{{"(finalizers waiting to run)", r.global("allfin"), r.fields(block)("alllink"), r.size(block)}}
	if _, ok := r.globals["gcCleanups"]; ok { // since Go 1.25
		const block = "runtime.cleanupBlock"
		l.queues = append(l.queues, queueLayout{"(cleanups waiting to run)", r.global("gcCleanups.all"), r.fields(block)("cleanupBlockHeader.alllink"), r.size(block)})
	}
}

func (r *layoutReader) readGoroutine(l *layout) {
	g, f := &l.g, r.fields("runtime.g")
	g.lo, g.hi, g.status, g.m, g.deferred, g.panicking = f("stack.lo"), f("stack.hi"), f("atomicstatus"), f("m"), f("_defer"), f("_panic")
	g.sp, g.pc, g.lr, g.ctxt, g.syscallsp, g.syscallpc = f("sched.sp"), f("sched.pc"), f("sched.lr"), f("sched.ctxt"), f("syscallsp"), f("syscallpc")
	f = r.fields("runtime.m")
	g.vdsoSP, g.vdsoPC = f("vdsoSP"), f("vdsoPC")
	f = r.fields("runtime._defer")
	g.deferFn, g.deferLink = f("fn"), f("link")
	g.scanBit, g.running, g.idle, g.dead = r.constant("runtime._Gscan"), r.constant("runtime._Grunning"), r.constant("runtime._Gidle"), r.constant("runtime._Gdead")
	g.deadOrExtra = g.dead
	if extra, ok := r.info.Constant("runtime._Gdeadextra"); ok { // since Go 1.26
		g.deadOrExtra = uint64(extra)
	}
}

func (r *layoutReader) readFunction(l *layout) {
	fn, f := &l.function, r.fields("runtime._func")
	fn.nameOff, fn.args, fn.pcsp, fn.pcfile, fn.pcln = f("nameOff"), f("args"), f("pcsp"), f("pcfile"), f("pcln")
	fn.npcdata, fn.cuOffset, fn.flag, fn.nfuncdata = f("npcdata"), f("cuOffset"), f("flag"), f("nfuncdata")
	f = r.fields("runtime.stackObjectRecord")
	fn.objectOff, fn.objectSize, fn.objectPtrBytes, fn.objectMask = f("off"), f("size"), f("ptrBytes"), f("gcdataoff")
	fn.objectRecordSize, fn.topFrame = r.size("runtime.stackObjectRecord"), r.constant("internal/abi.FuncFlagTopFrame")
	fn.stackMapIndex, fn.stackObjects = r.constant("internal/abi.PCDATA_StackMapIndex"), r.constant("internal/abi.FUNCDATA_StackObjects")
	fn.argsMaps, fn.localsMaps = r.constant("internal/abi.FUNCDATA_ArgsPointerMaps"), r.constant("internal/abi.FUNCDATA_LocalsPointerMaps")
}

func (r *layoutReader) readType(l *layout) {
	t, f := &l.rtype, r.fields("internal/abi.Type")
	t.size, t.ptrBytes, t.tflag, t.kind, t.gcData = f("Size_"), f("PtrBytes"), f("TFlag"), f("Kind_"), f("GCData")
	t.itabType = r.fields("internal/abi.ITab")("Type")
	t.elem = r.fields("internal/abi.ArrayType")("Elem")
	t.fields.field = r.fields("internal/abi.StructType")("Fields")
	f = r.fields("internal/abi.StructField")
	t.fieldType, t.fieldOffset, t.fieldSize = f("Typ"), f("Offset"), r.size("internal/abi.StructField")
	t.maskOnDemand, t.directInterface = r.constant("internal/abi.TFlagGCMaskOnDemand"), r.constant("internal/abi.KindDirectIface")
}

// fields returns a function that finds the fields of a type.
func (r *layoutReader) fields(typeName string) func(path string) field {
	t := r.info.Named(typeName)
	return func(path string) field { return r.field(t, typeName, path) }
}

func (r *layoutReader) field(t *debuginfo.Type, owner, path string) field {
	f, ok := t.Field(path)
	if !ok {
		r.missing = append(r.missing, owner+"."+path)
		return field{}
	}
	return field{f.Offset, min(f.Type.Size, wordSize)}
}

// global finds one of the runtime's variables, or a field of one.
func (r *layoutReader) global(path string) field {
	name, rest, nested := strings.Cut(path, ".")
	g, ok := r.globals[name]
	if !ok {
		r.missing = append(r.missing, "runtime."+path)
		return field{}
	}
	f := field{0, wordSize}
	if nested {
		f = r.field(r.info.TypeOf(g), "runtime."+name, rest)
	}
	f.offset += g.Address + r.bias
	return f
}

func (r *layoutReader) size(typeName string) uint64 {
	t := r.info.Named(typeName)
	if t == nil {
		r.missing = append(r.missing, typeName)
		return 0
	}
	return t.Size
}

func (r *layoutReader) constant(name string) uint64 {
	c, ok := r.info.Constant(name)
	if !ok {
		r.missing = append(r.missing, name)
	}
	return uint64(c)
}
