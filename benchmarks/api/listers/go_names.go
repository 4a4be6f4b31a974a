// go_names MODULE prints the table of a module that the current folder's module requires.
package main

import (
	"encoding/json"
	"fmt"
	"go/types"
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

type edge struct {
	Thing   string   `json:"thing,omitempty"`
	Public  bool     `json:"public,omitempty"`
	Members []string `json:"members,omitempty"`
	Types   []string `json:"types,omitempty"`
}

var table = map[string]map[string]edge{"": {}}

func main() {
	config := packages.Config{Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(&config, os.Args[1]+"/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		log.Fatal("the module does not compile: ", err)
	}
	for _, each := range loaded {
		// Packages go by their folders, since a major version changes the module's path.
		place := folder(each.PkgPath)
		key := fmt.Sprintf("package %s %s", each.Name, place)
		table[key] = map[string]edge{}
		if each.Name == "main" || strings.Contains(place+"/", "/internal/") {
			table[""][place] = edge{Types: []string{key}}
		} else {
			table[""][place] = edge{Thing: place, Public: true, Members: []string{key}}
		}
		for _, name := range each.Types.Scope().Names() {
			if object := each.Types.Scope().Lookup(name); object.Exported() {
				table[key][name] = edgeTo(object, place+"."+name)
			}
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(table); err != nil {
		log.Fatal(err)
	}
}

func folder(path string) string {
	if rest, isOwn := strings.CutPrefix(path, os.Args[1]); isOwn {
		return "." + rest
	}
	return path
}

func edgeTo(object types.Object, thing string) edge {
	nodes := []string{typeNode(object.Type())}
	if _, isType := object.(*types.TypeName); isType {
		return edge{Thing: thing, Public: true, Members: nodes}
	}
	return edge{Thing: thing, Public: true, Types: nodes}
}

// typeNode lists what can be selected on a variable of the type, promoted names included.
func typeNode(t types.Type) string {
	t = pointee(t)
	if _, isFunction := t.(*types.Signature); isFunction {
		t = types.Typ[types.Invalid]
	}
	key := t.String()
	if table[key] != nil {
		return key
	}
	table[key] = map[string]edge{}
	for _, name := range candidates(t, map[types.Type]bool{}) {
		if object, _, _ := types.LookupFieldOrMethod(t, true, nil, name); object != nil && object.Exported() {
			table[key][name] = edgeTo(object, identity(object))
		}
	}
	return key
}

func candidates(t types.Type, seen map[types.Type]bool) (names []string) {
	if seen[t] {
		return nil
	}
	seen[t] = true
	for _, receiver := range []types.Type{t, types.NewPointer(t)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			names = append(names, method.Obj().Name())
		}
	}
	if structure, ok := t.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			names = append(names, field.Name())
			if field.Embedded() {
				names = append(names, candidates(pointee(field.Type()), seen)...)
			}
		}
	}
	return names
}

// identity names a method by the type that declares it, as apidiff does.
func identity(object types.Object) string {
	if method, ok := object.(*types.Func); ok && method.Pkg() != nil && method.Signature().Recv() != nil {
		if owner, ok := pointee(method.Signature().Recv().Type()).(*types.Named); ok {
			return folder(method.Pkg().Path()) + "." + owner.Obj().Name() + "." + method.Name()
		}
	}
	return fmt.Sprint(object.Name(), " ", object.Pos())
}

func pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}
